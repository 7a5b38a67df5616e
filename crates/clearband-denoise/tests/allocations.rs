//! The frame and stream tiers allocate nothing after construction.

use std::iter::repeat_n;

use clearband_denoise::{Config, Denoiser, Gate, Method, NoiseTracking, Sample};
use clearband_fixtures::{CountingAllocator, allocations, mix, speech, white_noise};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

#[test]
fn running_a_stream_allocates_nothing() {
    let clean = &speech()[..48_000];
    let mut input = mix(clean, &white_noise(clean.len(), 1), 5.0);
    input[20_000..30_000].fill(0.0);
    input[40_000] = f32::NAN;
    let mut output = input.clone();
    for &method in Method::ALL {
        for (rate, noise_tracking) in
            [(16_000, NoiseTracking::Presence), (44_100, NoiseTracking::Pauses)]
        {
            let config = Config { method, noise_tracking, ..Config::default() };
            let denoiser = Denoiser::new(rate, &config).unwrap();
            assert!(allocations(|| drop(denoiser.stream())) > 0, "the counter counts");

            let (mut stream, mut frames) = (denoiser.stream(), denoiser.frames());
            let (hop, latency) = (denoiser.framing().hop_len(), stream.latency());
            let count = allocations(|| {
                for size in [1, 160, 4_096] {
                    for (input, output) in input.chunks(size).zip(output.chunks_mut(size)) {
                        stream.process(input, output).unwrap();
                    }
                    stream.set_limit_db(20.0).unwrap();
                    stream.flush(&mut output[..latency]).unwrap();
                    stream.reset();
                }
                frames.process(&input[..hop], &mut output[..hop]).unwrap();
                assert!(frames.process(&[], &mut []).is_err());
                assert_eq!(frames.report().gain.len(), denoiser.framing().bins());
            });
            assert_eq!(count, 0, "{method:?} at {rate} Hz");
        }
    }
}

#[test]
fn running_an_interleaved_stream_with_a_gate_allocates_nothing() {
    let voice = mix(&speech()[..24_000], &white_noise(24_000, 1), 10.0);
    for (&method, channels) in Method::ALL.iter().flat_map(|method| [(method, 2), (method, 7)]) {
        // The same voice on all channels, so that they link.
        let mut floats =
            Vec::from_iter(voice.iter().flat_map(|&sample| repeat_n(sample, channels)));
        let mut integers = Vec::from_iter(floats.iter().copied().map(i16::nearest));
        let denoiser = Denoiser::new(16_000, &Config { method, ..Config::default() }).unwrap();
        let mut stream =
            denoiser.interleaved_stream(channels).unwrap().with_gate(Gate::default()).unwrap();
        let tail_len = channels * stream.latency();
        let count = allocations(|| {
            floats.chunks_mut(961).for_each(|chunk| stream.process_in_place(chunk).unwrap());
            assert!(stream.is_speaking());
            stream.set_limit_db(12.0).unwrap();
            stream.set_gate(Gate { mute: true, ..Gate::default() }).unwrap();
            stream.reset();
            integers.chunks_mut(9_600).for_each(|chunk| stream.process_interleaved(chunk).unwrap());
            stream.flush(&mut floats[..tail_len]).unwrap();
            assert_eq!(stream.reports().count(), channels);
        });
        assert_eq!(count, 0, "{method:?} on {channels} channels");
    }
}
