//! The peer of `clearband denoise`: streams a WAV file through sonora-ns with hound.

use std::env;

use anyhow::{Result, bail, ensure};
use hound::{WavReader, WavWriter};
use sonora_ns::config::NS_FRAME_SIZE;
use sonora_ns::noise_suppressor::NoiseSuppressor;

fn main() -> Result<()> {
    let [input, output] = &env::args_os().skip(1).collect::<Vec<_>>()[..] else {
        bail!("usage: sonora-wav INPUT OUTPUT");
    };
    let mut reader = WavReader::open(input)?;
    let spec = reader.spec();
    let layout = (spec.channels, spec.sample_rate, spec.bits_per_sample);
    ensure!(layout == (1, 16_000, 16), "expected 16-bit mono at 16 kHz, got {spec:?}");
    let mut writer = WavWriter::create(output, spec)?;

    let mut suppressor = NoiseSuppressor::new(Default::default());
    let mut samples = reader.samples::<i16>();
    while samples.len() > 0 {
        let len = samples.len().min(NS_FRAME_SIZE);
        let mut frame = [0.0; NS_FRAME_SIZE];
        for (slot, sample) in frame.iter_mut().zip(&mut samples) {
            *slot = f32::from(sample?);
        }
        suppressor.analyze(&frame);
        suppressor.process(&mut frame);

        // This is hound's fastest way to write.
        let mut block = writer.get_i16_writer(len as u32);
        for &sample in &frame[..len] {
            block.write_sample(sample as i16);
        }
        block.flush()?;
    }
    Ok(writer.finalize()?)
}
