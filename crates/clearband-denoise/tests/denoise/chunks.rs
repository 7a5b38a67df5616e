//! How the audio is cut up makes no difference.

use super::*;

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 6, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn any_chunking_gives_the_same_samples(sizes in prop::collection::vec(0..3_000_usize, 1..8)) {
        let input = noisy(&speech()[..56_000], 5.0);
        for_each_method(|denoiser| {
            let (mut whole, mut pieces, mut recorded) = (input.clone(), input.clone(), Vec::new());
            denoiser.stream().process_in_place(&mut whole).unwrap();
            let (mut stream, mut recording, mut done) = (denoiser.stream(), denoiser.recording(), 0);
            for size in [0, 1].iter().chain(&sizes).cycle() {
                let chunk = done..input.len().min(done + size);
                stream.process(&input[chunk.clone()], &mut pieces[chunk.clone()]).unwrap();
                recording.push(&input[chunk.clone()], &mut recorded).unwrap();
                done = chunk.end;
                if done == input.len() {
                    break;
                }
            }
            recording.finish(&mut recorded).unwrap();
            assert!(pieces == whole);
            assert!(recorded == denoiser.clip(&input).unwrap());
        });
    }
}

#[test]
fn frames_give_what_a_stream_gives_a_hop_sooner() {
    let input = noisy(&speech()[..32_768], 5.0);
    for_each_method(|denoiser| {
        let (mut frames, hop) = (denoiser.frames(), denoiser.framing().hop_len());
        let (mut framed, mut streamed) = (input.clone(), input.clone());
        for (input, output) in input.chunks(hop).zip(framed.chunks_mut(hop)) {
            frames.process(input, output).unwrap();
        }
        denoiser.stream().process_in_place(&mut streamed).unwrap();
        assert!(framed[..input.len() - hop] == streamed[hop..]);
    });
}

#[test]
fn a_finished_recording_starts_afresh() {
    let input = noisy(&speech()[..70_001], 5.0);
    for_each_method(|denoiser| {
        let (mut recording, mut clean) = (denoiser.recording(), Vec::new());
        for _ in 0..2 {
            recording.push(&input, &mut clean).unwrap();
            recording.finish(&mut clean).unwrap();
        }
        assert!(clean[..input.len()] == clean[input.len()..]);
    });
}
