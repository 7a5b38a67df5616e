//! Bands against their closed forms and a plain weighted sum.

use approx::assert_relative_eq;
use clearband_core::simd::at_every_level;
use clearband_core::{Bands, Error, Framing};

fn framing() -> Framing {
    Framing::new(16_000, 0.032, 0.016).unwrap()
}

fn layouts() -> [Bands; 3] {
    [
        Bands::from_edges(framing(), &[300.0, 305.0, 1_000.0, 3_700.0]).unwrap(),
        Bands::from_edges(framing(), &[0.0, 8_000.0]).unwrap(),
        Bands::from_triangles(framing(), &[0.0, 10.0, 20.0, 900.0, 2_500.0, 8_000.0]).unwrap(),
    ]
}

#[test]
fn a_flat_spectrum_sums_to_the_width_and_averages_to_itself() {
    let [edges, _, triangles] = layouts();
    let (mut sums, mut means) = ([0.0; 3], [0.0; 4]);
    edges.energies(&[1.0; 257], &mut sums).unwrap();
    triangles.energies(&[1.0; 257], &mut means).unwrap();
    assert_relative_eq!(sums[..], [5.0, 695.0, 2_700.0].map(|hz| hz / 31.25), max_relative = 1e-5);
    assert_relative_eq!(means[..], [1.0; 4], max_relative = 1e-5);
}

#[test]
fn energies_match_a_plain_weighted_sum() {
    let spectrum: Vec<f32> = (0..257).map(|bin| 1.0 + (bin * 37 % 101) as f32).collect();
    at_every_level(|| {
        for bands in layouts() {
            let mut logs = vec![0.0; bands.count()];
            bands.log_energies(&spectrum, &mut logs).unwrap();
            for (band, &log) in logs.iter().enumerate() {
                let terms = bands.weights(band).zip(&spectrum).map(|(w, &p)| f64::from(w * p));
                assert_relative_eq!(f64::from(log), terms.sum::<f64>().ln(), epsilon = 2e-6);
            }
        }
    });
}

#[test]
fn interpolation_fills_every_bin_from_its_own_or_the_nearest_band() {
    at_every_level(|| {
        let mut spectrum = [f32::NAN; 257];
        for bands in layouts() {
            bands.interpolate(&vec![3.0; bands.count()], &mut spectrum).unwrap();
            assert_relative_eq!(spectrum[..], [3.0; 257], max_relative = 1e-6);
        }
        layouts()[0].interpolate(&[1.0, 2.0, 3.0], &mut spectrum).unwrap();
        assert_eq!([0, 20, 100, 256].map(|bin| spectrum[bin]), [1.0, 2.0, 3.0, 3.0]);
    });
}

#[test]
fn edges_must_rise_and_stay_under_half_the_rate() {
    for edges in [&[100.0][..], &[200.0, 100.0], &[0.0, 8_001.0], &[0.0, f32::NAN], &[-1.0, 9.0]] {
        assert!(matches!(Bands::from_edges(framing(), edges), Err(Error::OutOfRange { .. })));
    }
}
