//! The whole chain, beside the peer that works at each rate.

use anyhow::Result;
use clearband::denoise::{Method, Sample};
use clearband_fixtures::{mix, white_noise};
use nnnoiseless::DenoiseState;

use crate::audio::noisy_speech;
use crate::denoisers::{
    chunks, clip_tier, frame_tier, in_i16_range, nnnoiseless, plan, sonora, stream_tier, two_ffts,
};
use crate::workload::Role;
use crate::{Comparison, Workload};

/// A whole number of every denoiser's hops.
const SECONDS: usize = 12;

pub(super) fn comparisons() -> Result<Vec<Comparison>> {
    Ok(vec![beside(sonora, 16_000)?, beside(nnnoiseless, 48_000)?, stereo()?])
}

fn beside(peer: fn(&[f32]) -> Workload, rate: u32) -> Result<Comparison> {
    let audio = noisy_speech(SECONDS, rate);
    let mut workloads = Vec::new();
    for &method in Method::ALL {
        for tier in [frame_tier, stream_tier, clip_tier] {
            workloads.push(tier(method, &audio, rate)?);
        }
    }
    workloads.push(peer(&audio));
    workloads.push(two_ffts(plan(Method::Masking, rate)?.framing(), &audio));
    let title = format!("Denoising at {} kHz", rate / 1000);
    Ok(Comparison { title, unit: "second of audio", units_per_pass: SECONDS, workloads })
}

/// One voice in both channels, so that they share a gain. All take 10 ms a call.
fn stereo() -> Result<Comparison> {
    let left = noisy_speech(SECONDS, 48_000);
    let right = mix(&left, &white_noise(left.len(), 2), 10.0);
    let workloads = vec![
        stereo_stream::<f32>("f32", &left, &right)?,
        stereo_stream::<i16>("i16", &left, &right)?,
        nnnoiseless_on_both(&left, &right),
    ];
    let title = "Denoising stereo at 48 kHz".into();
    Ok(Comparison { title, unit: "second of audio", units_per_pass: SECONDS, workloads })
}

fn stereo_stream<S: Sample + 'static>(kind: &str, left: &[f32], right: &[f32]) -> Result<Workload> {
    const LEN: usize = 2 * DenoiseState::FRAME_SIZE;
    let mut stream = plan(Method::default(), 48_000)?.interleaved_stream(2)?;
    let samples =
        Vec::from_iter(left.iter().zip(right).flat_map(|(&l, &r)| [l, r].map(S::nearest)));
    let name = format!("{}, interleaved {kind}", Method::default().name());
    Ok(Workload::new(
        name,
        samples.as_chunks().0.to_vec(),
        [S::EQUILIBRIUM; LEN],
        move |input, output| {
            *output = *input;
            stream.process_interleaved(output)
        },
    ))
}

/// It is handed each channel apart, as it takes them.
fn nnnoiseless_on_both(left: &[f32], right: &[f32]) -> Workload {
    const LEN: usize = DenoiseState::FRAME_SIZE;
    let mut states = [DenoiseState::new(), DenoiseState::new()];
    let [left, right] = [left, right].map(|channel| chunks(&in_i16_range(channel), LEN));
    let frames = left.into_iter().zip(right).collect();
    Workload::new(
        "nnnoiseless",
        frames,
        [[0.0; LEN]; 2],
        move |(left, right): &(Vec<f32>, Vec<f32>), output| {
            states[0].process_frame(&mut output[0], left);
            states[1].process_frame(&mut output[1], right);
            anyhow::Ok(())
        },
    )
    .with_role(Role::Peer)
}
