//! The Wiener gain of the top bins.

use clearband_frontend::{Error, Framing, UpperBand};

fn framing() -> Framing {
    Framing::new(16_000, 0.032, 0.016).unwrap()
}

#[test]
fn only_the_top_is_written_and_it_keeps_what_stands_over_the_noise() {
    let mut band = UpperBand::new(framing(), 200).unwrap();
    let (mut power, mut gain) = ([1.0; 257], [-1.0; 257]);
    power[250] = 1e4;
    band.gain(&power, &[1.0; 257], &mut gain).unwrap();
    assert_eq!(gain[..200], [-1.0; 200]);
    assert!(gain[250] > 0.99 && (0.0..0.1).contains(&gain[200]));
}

#[test]
fn a_start_past_the_spectrum_and_short_spectra_are_refused() {
    let refused = UpperBand::new(framing(), 258);
    assert!(matches!(refused, Err(Error::OutOfRange { received: 258.0, .. })));
    let refused = UpperBand::new(framing(), 200).unwrap().gain(&[1.0; 257], &[1.0; 9], &mut []);
    assert!(matches!(refused, Err(Error::Length { expected: 257, received: 9, .. })));
}
