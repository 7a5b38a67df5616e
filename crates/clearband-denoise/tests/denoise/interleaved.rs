//! Several channels in one buffer, and the types of samples.

use clearband_denoise::{Gate, Recording, Sample, Stream};

use super::*;

/// A voice in the first two channels, and another in the third.
fn three_channels() -> Vec<f32> {
    let (voice, other) = (&speech()[..SECOND], &voices()[1].clips[0][..SECOND]);
    interleaved(&[in_noise(voice, 1), in_noise(voice, 2), in_noise(other, 3)])
}

fn as_samples<S: Sample>(samples: &[f32]) -> Vec<S> {
    samples.iter().map(|&sample| S::nearest(sample)).collect()
}

fn streamed<S: Sample>(stream: &mut Stream, input: &[S], chunk_len: usize) -> Vec<S> {
    let mut samples = input.to_vec();
    samples.chunks_mut(chunk_len).for_each(|chunk| stream.process_interleaved(chunk).unwrap());
    samples
}

#[test]
fn any_chunks_give_the_same_samples_even_if_they_end_between_channels() {
    let input = three_channels();
    for_each_method(|denoiser| {
        let gate = Gate { mute: true, hold_seconds: 0.0, ..Gate::default() };
        let mut stream = denoiser.interleaved_stream(3).unwrap().with_gate(gate).unwrap();
        let expected = streamed(&mut stream, &input, input.len());
        assert_over!(level_db(&expected, &input), -6.0);
        for chunk_len in [1, 2, 480, 1_001, 20_000] {
            stream.reset();
            assert!(streamed(&mut stream, &input, chunk_len) == expected, "chunks of {chunk_len}");
        }
    });
}

#[test]
fn integers_are_the_floats_rounded_and_saturated() {
    // Cleaning a clipped voice restores some of its peaks.
    let loud: Vec<i16> = three_channels().iter().map(|x| i16::nearest(8.0 * x)).collect();
    let floats: Vec<f32> = loud.iter().map(|&x| f32::from(x) / 32_768.0).collect();
    let stream = || denoiser(Method::Masking, RATE).interleaved_stream(3).unwrap();
    let expected = streamed(&mut stream(), &floats, 480);
    assert!(expected.iter().any(|&x| x > 1.0) && expected.iter().any(|&x| x < -1.0));
    let expected = Vec::from_iter(expected.iter().map(|x| (x * 32_768.0).round_ties_even() as i16));
    for chunk_len in [1, 480] {
        assert!(streamed(&mut stream(), &loud, chunk_len) == expected);
    }
}

#[test]
fn a_limit_of_0_returns_the_very_input_of_each_type() {
    fn check<S: Sample>(denoiser: &Denoiser, input: &[S]) {
        let mut stream = denoiser.interleaved_stream(3).unwrap();
        let mut output = streamed(&mut stream, input, 500);
        let mut tail = vec![S::EQUILIBRIUM; 3 * stream.latency()];
        stream.process_interleaved(&mut tail).unwrap();
        output.extend(&tail);
        assert!(output[tail.len()..] == *input);

        let mut clip = input.to_vec();
        denoiser.interleaved_clip(&mut clip, 3).unwrap();
        assert!(clip == input);
    }
    let input = three_channels();
    for &method in Method::ALL {
        let config = Config { method, limit_db: 0.0, ..Config::default() };
        let denoiser = Denoiser::new(RATE, &config).unwrap();
        check(&denoiser, &input);
        check(&denoiser, &as_samples::<i16>(&input));
        check(&denoiser, &as_samples::<u16>(&input));
        check(&denoiser, &as_samples::<i32>(&input));
    }
}

#[test]
fn a_new_limit_reaches_every_channel() {
    let noise = white_noise(6 * SECOND, 1);
    let mut stream = denoiser(Method::Model, RATE).interleaved_stream(3).unwrap();
    streamed(&mut stream, &noise, 480);
    for limit_db in [6.0, 0.0, 12.0] {
        stream.set_limit_db(limit_db).unwrap();
        for channel in planes::<3>(&streamed(&mut stream, &noise, 480)) {
            assert_abs_diff_eq!(level_db(&channel[SECOND..], &noise), -limit_db, epsilon = 0.5);
        }
    }
}

#[test]
fn a_clip_of_one_channel_is_the_mono_clip_at_any_length() {
    let (denoiser, input) = (denoiser(Method::default(), RATE), noisy(&speech(), 5.0));
    for len in [0, 1, 8_192, 70_001] {
        let mut clip = input[..len].to_vec();
        denoiser.interleaved_clip(&mut clip, 1).unwrap();
        assert!(clip == denoiser.clip(&input[..len]).unwrap(), "{len} samples");
    }
}

#[test]
fn a_planar_recording_gives_what_the_interleaved_clip_does() {
    let denoiser = denoiser(Method::default(), RATE);
    for count in 1..=3 {
        let noisy =
            Vec::from_iter((0..count).map(|seed| in_noise(&speech()[..60_000], seed as u64)));
        let mut expected = interleaved(&noisy);
        denoiser.interleaved_clip(&mut expected, count).unwrap();

        let mut recording = Recording::from(denoiser.interleaved_stream(count).unwrap());
        let mut clean = vec![Vec::new(); count];
        for start in (0..60_000).step_by(5_000) {
            let piece = Vec::from_iter(noisy.iter().map(|channel| &channel[start..][..5_000]));
            recording.push_planar(&piece, &mut clean).unwrap();
        }
        recording.finish_planar(&mut clean).unwrap();
        assert!(interleaved(&clean) == expected, "{count} channels");
    }
}

#[test]
fn mistakes_are_named() {
    fn assert_says<T: std::fmt::Debug>(result: Result<T, Error>, words: &str) {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    let plan = denoiser(Method::default(), RATE);
    for count in [0, usize::MAX] {
        assert_says(
            plan.interleaved_stream(count),
            "the number of channels must be from 1 to 1024",
        );
        assert_says(plan.interleaved_clip(&mut [0_i16; 4], count), "the number of channels");
    }
    assert_says(plan.interleaved_clip(&mut [0_i16; 5], 2), "must hold 6 values, but holds 5");
    assert_says(Stream::interleaved(Vec::new()), "the number of channels");
    let unlike = vec![plan.frames(), denoiser(Method::default(), 48_000).frames()];
    assert_says(Stream::interleaved(unlike), "differ in rate");

    let mut stream = plan.interleaved_stream(2).unwrap();
    assert_says(stream.flush(&mut vec![0.0; stream.latency()]), "the tail");
    let (mut recording, mut clean) = (Recording::live(stream), [Vec::new(), Vec::new()]);
    assert_says(recording.push_planar(&[[0.0; 4]], &mut clean), "noisy channels");
    assert_says(recording.push_planar(&[vec![0.0; 4], vec![0.0; 3]], &mut clean), "each channel");
    assert_says(recording.finish_planar(&mut clean[..1]), "clean channels");
}
