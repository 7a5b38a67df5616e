//! Settings and buffers that are refused.

use super::*;

fn received(rate: u32, config: &Config) -> f64 {
    match Denoiser::new(rate, config) {
        Err(Error::OutOfRange { received, .. }) => received,
        other => panic!("{other:?}"),
    }
}

#[test]
fn settings_out_of_range_are_refused_with_their_values() {
    for &method in Method::ALL {
        let config = Config { method, ..Config::default() };
        for rate in [0, SAMPLE_RATES.start() - 1, SAMPLE_RATES.end() + 1, u32::MAX] {
            assert_eq!(received(rate, &config), f64::from(rate));
        }
        assert_eq!(received(RATE, &Config { limit_db: -6.0, ..config.clone() }), -6.0);
        assert!(received(RATE, &Config { limit_db: f32::NAN, ..config.clone() }).is_nan());
        assert_eq!(received(RATE, &Config { frame_seconds: Some(2.0), ..config }), 2.0);
    }
}

#[test]
fn wrong_lengths_are_refused_with_their_values() {
    let denoiser = Denoiser::new(RATE, &Config::default()).unwrap();
    let length = |name, expected, received| Err(Error::Length { name, expected, received });
    assert_eq!(
        denoiser.frames().process(&[0.0; 160], &mut [0.0; 256]),
        length("the input", 256, 160)
    );
    assert_eq!(denoiser.stream().process(&[0.0; 160], &mut [0.0; 9]), length("the output", 160, 9));
    assert_eq!(denoiser.stream().flush(&mut []), length("the tail", 512, 0));
}
