//! What editors, gates and dither do to a recording's pauses does not mislead the noise estimate.

use super::*;

/// One step of 16-bit audio.
const STEP: f32 = 1.0 / 32_768.0;

/// Silence as sox saves it in 16 bits: triangular dither, rounded.
fn rounded_dither(len: usize) -> Vec<f32> {
    let mut random = Random::new(3);
    (0..len).map(|_| (random.uniform() - random.uniform()).round() * STEP).collect()
}

/// That, Gaussian dither, and the first after a change of rate.
fn dithers(len: usize) -> [Vec<f32>; 3] {
    let gaussian = white_noise(len, 4).iter().map(|x| x * STEP).collect();
    [rounded_dither(len), gaussian, resample(&rounded_dither(len / 2), RATE / 2, RATE)]
}

#[test]
fn dithered_silence_before_a_clip_does_not_leave_it_uncleaned() {
    let clean = &speech()[..3 * SECOND];
    let input = mix(clean, &pink_noise(clean.len(), 1), 5.0);
    for_each_method(|denoiser| {
        let [plain_clip, plain_stream] = both_tiers(denoiser, &input);
        for lead in [dithers(3 * SECOND / 10), dithers(3 * SECOND / 2)].concat() {
            let [clip, stream] = both_tiers(denoiser, &[&lead[..], &input].concat());
            assert_over!(snr_db(clean, &clip[lead.len()..]), snr_db(clean, &plain_clip) - 0.5);
            // A stream has to hear the noise first.
            let snr = |output: &[f32]| snr_db(&clean[SECOND..], &output[SECOND..]);
            assert_over!(snr(&stream[lead.len()..]), snr(&plain_stream) - 1.0);
        }
    });
}

#[test]
fn cleaning_resumes_0_2_s_after_a_dithered_mute() {
    let (clean, muted) = (speech(), 3 * SECOND..7 * SECOND);
    let (plain, after) = (noisy(&clean, 5.0), muted.end + SECOND / 5..muted.end + SECOND);
    for_each_method(|denoiser| {
        let snr =
            |input: &[f32]| snr_db(&clean[after.clone()], &live(denoiser, input)[after.clone()]);
        for dither in dithers(muted.len()) {
            let mut input = plain.clone();
            input[muted.clone()].copy_from_slice(&dither);
            assert_over!(snr(&input), snr(&plain) - 1.0);
        }
    });
}

#[test]
fn dithered_silence_as_a_profile_is_refused_or_gives_way_to_tracking() {
    let (clean, [rounded, others @ ..]) = (speech(), dithers(SECOND));
    let input = noisy(&clean, 5.0);
    let snr = |output: &[f32]| snr_db(&clean[SECOND..], &output[SECOND..]);
    for_each_method(|denoiser| {
        assert_eq!(denoiser.clone().with_noise_profile(&rounded).unwrap_err(), Error::OnlyDither);
        let tracked = snr(&live(denoiser, &input));
        for dither in &others {
            for output in both_tiers(&denoiser.clone().with_noise_profile(dither).unwrap(), &input)
            {
                assert_over!(snr(&output), tracked - 0.5);
            }
        }
    });
}

/// The gain of a gate that lowers the pauses of `clean` by 20 dB, with ramps of 20 ms.
fn gate(clean: &[f32]) -> Vec<f32> {
    const PIECE: usize = SECOND / 50;
    let loud = Vec::from_iter(clean.chunks(PIECE).map(|piece| level_db(piece, clean) > -20.0));
    let is_open =
        |piece: usize| loud[piece.saturating_sub(4)..loud.len().min(piece + 3)].contains(&true);
    let mut db = -20.0_f32;
    let gain = |sample: usize| {
        let slope = if is_open(sample / PIECE) { 20.0 } else { -20.0 };
        db = (db + slope / PIECE as f32).clamp(-20.0, 0.0);
        10_f32.powf(db / 20.0)
    };
    (0..clean.len()).map(gain).collect()
}

#[test]
fn audio_with_gated_pauses_is_cleaned_as_well_as_without() {
    // Pauses so long and frequent that a tracker would settle on them.
    let pieces = speech()
        .chunks(SECOND)
        .map(|piece| [piece, &[0.0; SECOND / 2]].concat())
        .collect::<Vec<_>>();
    let clean = pieces.concat();
    let (gate, plain) = (gate(&clean), noisy(&clean, 5.0));
    assert_over!(gate.iter().filter(|&&gain| gain < 0.11).count(), gate.len() / 4);
    let gated =
        |samples: &[f32]| Vec::from_iter(samples.iter().zip(&gate).map(|(x, gain)| x * gain));
    let snr = |output: &[f32]| snr_db(&gated(&clean)[2 * SECOND..], &output[2 * SECOND..]);
    for_each_method(|denoiser| {
        let gated_after = both_tiers(denoiser, &plain).map(|output| gated(&output));
        for (output, best) in both_tiers(denoiser, &gated(&plain)).iter().zip(&gated_after) {
            assert_over!(snr(output), snr(best) - 1.0);
        }
    });
}

#[test]
fn a_clean_word_with_its_pauses_trimmed_keeps_its_level() {
    let speech = speech();
    let is_loud = |word: &&[f32]| word.chunks(800).all(|piece| level_db(piece, &speech) > -12.0);
    let words = [SECOND / 4, 2 * SECOND / 5].into_iter().flat_map(|len| speech.chunks_exact(len));
    let words = Vec::from_iter(words.filter(is_loud));
    assert_over!(words.len(), 5);
    for_each_method(|denoiser| {
        for word in &words {
            for silence in [&[][..], &[0.0; SECOND / 2]] {
                let input = [silence, word, silence].concat();
                let [clip, stream] =
                    both_tiers(denoiser, &input).map(|output| level_db(&output, &input));
                assert_over!(clip, stream.min(-0.5) - 0.5);
                assert_over!(clip, -3.0);
            }
        }
    });
}

#[test]
fn a_short_clip_of_noise_is_still_cleaned() {
    let noise = pink_noise(2 * SECOND / 5, 1);
    for_each_method(|denoiser| {
        assert_over!(-level_db(&denoiser.clip(&noise).unwrap(), &noise), 8.0);
    });
}
