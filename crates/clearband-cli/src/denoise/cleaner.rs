//! Cleaning one file, in constant memory.

use std::collections::hash_map::{Entry, HashMap};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use clearband::SAMPLE_RATES;
use clearband::denoise::{Config, Denoiser, Recording, SpeechModel, Stream};
use clearband::io::{self, Audio, Spec, Writer};

use super::Arguments;
use super::jobs::Job;
use crate::endpoint::{self, input_name};
use crate::models;

/// What the files of one run share.
pub(super) struct Cleaner {
    config: Config,
    noise: Option<Noise>,
    live: bool,
    /// A denoiser for each channel, by rate and number of channels.
    plans: Mutex<HashMap<(u32, usize), Vec<Denoiser>>>,
}

impl Cleaner {
    pub(super) fn new(arguments: &Arguments) -> Result<Self> {
        let config = config(arguments)?;
        let noise = arguments.noise.as_deref().map(Noise::read).transpose()?;
        let cleaner = Self { config, noise, live: arguments.stream, plans: Mutex::default() };
        // Bad settings are reported once, not for every file.
        cleaner.recording(*SAMPLE_RATES.start(), 1)?;
        Ok(cleaner)
    }

    pub(super) fn clean(&self, Job { input, output, format }: &Job) -> Result<()> {
        let mut reader = endpoint::open(input)?;
        let spec @ Spec { sample_rate, channels, .. } = reader.spec();
        let mut recording =
            self.recording(sample_rate, channels).with_context(|| input_name(input))?;
        let mut writer = Writer::new(endpoint::create(output)?, *format, spec, reader.metadata())?;
        let mut clean = vec![Vec::new(); channels];
        while let Some(noisy) = reader.next_block()? {
            recording.push_planar(noisy, &mut clean)?;
            writer.write(&clean)?;
            clean.iter_mut().for_each(Vec::clear);
        }
        recording.finish_planar(&mut clean)?;
        writer.write(&clean)?;
        Ok(writer.finish()?)
    }

    fn recording(&self, sample_rate: u32, channels: usize) -> Result<Recording> {
        let mut plans = self.plans.lock().unwrap_or_else(PoisonError::into_inner);
        let denoisers = match plans.entry((sample_rate, channels)) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => new.insert(self.plan(sample_rate, channels)?).clone(),
        };
        drop(plans);
        let stream = Stream::interleaved(denoisers.iter().map(Denoiser::frames).collect())?;
        let looks_ahead = !self.live && self.noise.is_none();
        Ok(if looks_ahead { stream.into() } else { Recording::live(stream) })
    }

    fn plan(&self, sample_rate: u32, channels: usize) -> Result<Vec<Denoiser>> {
        let denoiser = Denoiser::new(sample_rate, &self.config)?;
        match &self.noise {
            Some(noise) => noise.teach(&denoiser, channels).with_context(|| noise.name.clone()),
            None => Ok(vec![denoiser; channels]),
        }
    }
}

fn config(arguments: &Arguments) -> Result<Config> {
    let mut config = Config { method: arguments.method.unwrap_or_default(), ..Config::default() };
    config.limit_db = arguments.limit_db.unwrap_or(config.limit_db);
    if let Some(ms) = arguments.latency_ms {
        ensure!((8.0..=128.0).contains(&ms), "--latency-ms must be from 8 to 128, but is {ms}");
        config.frame_seconds = Some(ms / 1_000.0);
    }
    if let Some(path) = &arguments.model {
        let model = models::read(path, SpeechModel::from_bytes)?;
        config.method = arguments.method.unwrap_or(model.method());
        ensure!(
            config.method == model.method(),
            "{}: this model is for --method {}, not {}",
            path.display(),
            model.method().name(),
            config.method.name()
        );
        config.model = Some(model);
    }
    Ok(config)
}

/// The recording given with `--noise`.
struct Noise {
    name: String,
    audio: Audio,
}

impl Noise {
    fn read(path: &Path) -> Result<Self> {
        Ok(Self { name: input_name(path), audio: endpoint::open(path)?.read_to_end()? })
    }

    /// Each channel learns its own noise if the counts agree, and otherwise the mix.
    fn teach(&self, denoiser: &Denoiser, channels: usize) -> Result<Vec<Denoiser>> {
        let (rate, own_rate) = (denoiser.framing().sample_rate(), self.audio.sample_rate);
        // The bands that it lacks would keep all their noise. 44.1 kHz lacks none that can be heard.
        ensure!(
            own_rate >= rate.min(44_100),
            "the noise is at {own_rate} Hz, too low for audio at {rate} Hz"
        );
        let learn = |noise: &[f32]| {
            let noise = io::resample(noise, own_rate, rate)?;
            Ok(denoiser.clone().with_noise_profile(&noise)?)
        };
        if self.audio.channels.len() == channels {
            self.audio.channels.iter().map(|noise| learn(noise)).collect()
        } else {
            Ok(vec![learn(&self.audio.mono())?; channels])
        }
    }
}
