//! The noise is found with no lead-in, and found again after an upset.

use super::*;

/// The bundled speech, over and over, without its quiet stretches.
fn without_pauses(seconds: usize) -> Vec<f32> {
    let speech = speech();
    let loud = |piece: &&[f32]| level_db(piece, &speech) > -15.0;
    let pieces: Vec<&[f32]> = speech.chunks(800).filter(loud).collect();
    pieces.concat().into_iter().cycle().take(seconds * SECOND).collect()
}

#[test]
fn speech_in_steady_noise_gains_4_db() {
    let clean = speech();
    for noise_tracking in [NoiseTracking::Presence, NoiseTracking::Pauses] {
        for &method in Method::ALL {
            let config = Config { method, noise_tracking, ..Config::default() };
            for output in both_tiers(&Denoiser::new(RATE, &config).unwrap(), &noisy(&clean, 5.0)) {
                assert_over!(snr_db(&clean, &output), 9.0);
            }
        }
    }
}

#[test]
fn a_clip_may_start_inside_a_word() {
    let speech = speech();
    let starts = (0..speech.len() - 2 * SECOND).step_by(800);
    let loud = starts.filter(|&start| level_db(&speech[start..start + 1_600], &speech) > 3.0);
    let clips: Vec<&[f32]> = loud.step_by(4).map(|start| &speech[start..][..2 * SECOND]).collect();
    assert_over!(clips.len(), 3);
    for_each_method(|denoiser| {
        for clean in &clips {
            let [clip, stream] = both_tiers(denoiser, &noisy(clean, 10.0));
            assert_over!(snr_db(clean, &clip), 12.0);
            assert_over!(snr_db(clean, &stream), 10.0);
        }
    });
}

#[test]
fn speech_with_no_pause_keeps_its_level() {
    let (clean, end) = (without_pauses(30), 25 * SECOND..);
    for_each_method(|denoiser| {
        for output in both_tiers(denoiser, &clean) {
            assert_over!(level_db(&output[end.clone()], &clean[end.clone()]), -1.0);
        }
    });
}

/// Checks that, `seconds` after `upset` has spoiled the first ten seconds, both the SNR and the
/// noise left in the pauses are within 1 dB of what they would have been.
fn recovers(seconds: usize, upset: impl Fn(&[f32], &mut [f32])) {
    let clean: Vec<f32> = speech().into_iter().cycle().take(21 * SECOND).collect();
    let steady = noisy(&clean, 5.0);
    let mut spoiled = steady.clone();
    upset(&clean, &mut spoiled[..10 * SECOND]);
    let after = (10 + seconds) * SECOND..(14 + seconds) * SECOND;
    let clean_after = &clean[after.clone()];
    let in_pauses = |output: &[f32]| -> Vec<f32> {
        let pieces = clean_after.chunks(800).zip(output.chunks(800));
        pieces
            .filter(|(piece, _)| level_db(piece, &clean) < -30.0)
            .flat_map(|(_, out)| out.to_vec())
            .collect()
    };
    for_each_method(|denoiser| {
        let [steady, spoiled] =
            [&steady, &spoiled].map(|x| live(denoiser, x)[after.clone()].to_vec());
        assert_over!(snr_db(clean_after, &spoiled), snr_db(clean_after, &steady) - 1.0);
        assert_over!(level_db(&in_pauses(&steady), &in_pauses(&spoiled)), -1.0);
    });
}

#[test]
fn noise_that_rises_20_db_is_caught_in_5_s() {
    recovers(5, |clean, noisy| {
        noisy.iter_mut().zip(clean).for_each(|(x, clean)| *x = clean + 0.1 * (*x - clean));
    });
}

#[test]
fn a_gap_of_zeros_or_nan_is_forgotten_in_2_s() {
    recovers(2, |_, noisy| noisy[4 * SECOND..].fill(0.0));
    recovers(2, |_, noisy| noisy.fill(0.0));
    recovers(2, |_, noisy| noisy[9 * SECOND..].fill(f32::NAN));
}

#[test]
fn a_profile_works_from_the_first_sample() {
    let noise = white_noise(SECOND, 1);
    for_each_method(|denoiser| {
        let profiled = denoiser.clone().with_noise_profile(&white_noise(SECOND, 2)).unwrap();
        assert_over!(-level_db(&live(&profiled, &noise)[..1_600], &noise), 9.0);
    });
}

#[test]
fn a_talker_40_db_quieter_than_the_last_is_cleaned_after_5_s() {
    let (clean, quiet) = (speech(), noisy(&speech(), 10.0));
    let both: Vec<f32> = quiet.iter().map(|x| x * 100.0).chain(quiet.iter().copied()).collect();
    for_each_method(|denoiser| {
        let snr = |output: &[f32]| snr_db(&clean[5 * SECOND..], &output[5 * SECOND..]);
        assert_over!(
            snr(&live(denoiser, &both)[clean.len()..]),
            snr(&live(denoiser, &quiet)) - 1.0
        );
    });
}
