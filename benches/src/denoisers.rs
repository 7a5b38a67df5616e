//! Whole denoisers as workloads: our tiers, the peers, and the FFTs that ours cannot do without.

use anyhow::Result;
use clearband::Framing;
use clearband::denoise::{Config, Denoiser, Method};
use nnnoiseless::DenoiseState;
use realfft::RealFftPlanner;
use sonora_ns::config::NS_FRAME_SIZE;
use sonora_ns::noise_suppressor::NoiseSuppressor;

use crate::Workload;
use crate::workload::Role;

pub(crate) fn frame_tier(method: Method, audio: &[f32], rate: u32) -> Result<Workload> {
    let mut frames = plan(method, rate)?.frames();
    let name = format!("{}, frame tier", method.name());
    let hop_len = frames.framing().hop_len();
    Ok(Workload::new(name, chunks(audio, hop_len), vec![0.0; hop_len], move |input, output| {
        frames.process(input, output)
    }))
}

/// All of `audio` in one call of the workload, so that tiny chunks do not time the harness.
pub(crate) fn in_chunks(method: Method, audio: &[f32], rate: u32, len: usize) -> Result<Workload> {
    let mut stream = plan(method, rate)?.stream();
    Ok(Workload::new("", vec![audio.to_vec()], audio.to_vec(), move |input, output| {
        input
            .chunks(len)
            .zip(output.chunks_mut(len))
            .try_for_each(|(input, output)| stream.process(input, output))
    }))
}

/// In chunks of 10 ms, as the peers take.
pub(crate) fn stream_tier(method: Method, audio: &[f32], rate: u32) -> Result<Workload> {
    let mut stream = plan(method, rate)?.stream();
    let name = format!("{}, stream tier", method.name());
    let len = rate as usize / 100;
    Ok(Workload::new(name, chunks(audio, len), vec![0.0; len], move |input, output| {
        stream.process(input, output)
    }))
}

pub(crate) fn clip_tier(method: Method, audio: &[f32], rate: u32) -> Result<Workload> {
    let denoiser = plan(method, rate)?;
    let name = format!("{}, clip tier", method.name());
    Ok(Workload::new(name, vec![audio.to_vec()], Vec::new(), move |noisy, output| {
        denoiser.clip(noisy).map(|clean| *output = clean)
    }))
}

/// WebRTC's suppressor, for `audio` at 16 kHz.
pub(crate) fn sonora(audio: &[f32]) -> Workload {
    let mut suppressor = NoiseSuppressor::new(Default::default());
    let frames = in_i16_range(audio).as_chunks().0.to_vec();
    Workload::new("sonora-ns", frames, [0.0; NS_FRAME_SIZE], move |input, output| {
        suppressor.analyze(input);
        *output = *input;
        suppressor.process(output);
        anyhow::Ok(())
    })
    .with_role(Role::Peer)
}

/// The `RNNoise` network, for `audio` at 48 kHz.
pub(crate) fn nnnoiseless(audio: &[f32]) -> Workload {
    const LEN: usize = DenoiseState::FRAME_SIZE;
    let mut state = DenoiseState::new();
    let frames = chunks(&in_i16_range(audio), LEN);
    Workload::new("nnnoiseless", frames, [0.0; LEN], move |input, output| {
        state.process_frame(output, input);
        anyhow::Ok(())
    })
    .with_role(Role::Peer)
}

/// realfft forward and back once a hop, with no window and nothing in between.
pub(crate) fn two_ffts(framing: Framing, audio: &[f32]) -> Workload {
    let (len, mut planner) = (framing.fft_len(), RealFftPlanner::new());
    let (forward, inverse) = (planner.plan_fft_forward(len), planner.plan_fft_inverse(len));
    let mut spectrum = forward.make_output_vec();
    let mut scratches = (forward.make_scratch_vec(), inverse.make_scratch_vec());
    let starts = (0..audio.len() / framing.hop_len()).map(|hop| hop * framing.hop_len()).collect();
    let padded = [audio, &vec![0.0; len]].concat();
    Workload::new("the two FFTs", starts, vec![0.0; len], move |&start: &usize, frame| {
        frame.copy_from_slice(&padded[start..][..len]);
        forward.process_with_scratch(frame, &mut spectrum, &mut scratches.0)?;
        inverse.process_with_scratch(&mut spectrum, frame, &mut scratches.1)
    })
    .with_role(Role::Floor)
}

pub(crate) fn plan(method: Method, rate: u32) -> Result<Denoiser> {
    Ok(Denoiser::new(rate, &Config { method, ..Config::default() })?)
}

pub(crate) fn chunks(audio: &[f32], len: usize) -> Vec<Vec<f32>> {
    audio.chunks_exact(len).map(<[f32]>::to_vec).collect()
}

/// Both peers expect floats on the scale of 16-bit samples.
pub(crate) fn in_i16_range(audio: &[f32]) -> Vec<f32> {
    audio.iter().map(|sample| sample * f32::from(i16::MAX)).collect()
}
