//! The short-time Fourier transform and its inverse, a hop at a time.

use std::sync::Arc;

use clearband_core::simd::Aligned;
use clearband_core::{Framing, Result, check_len, check_range, lanewise, vectorized};

use crate::fft::RealFft;
use crate::offset::Offset;
use crate::{Complex32, Window};

/// Samples outside these magnitudes count as 0, and so do NaN and the infinities. Their powers
/// would overflow, or slow the processor down as denormals. Full scale is 1.
const AUDIBLE: std::ops::Range<f32> = 1e-18..1e12;

/// The plan of a short-time Fourier transform. It is immutable, and clones are cheap.
///
/// Spectra are scaled so that their [power](power_spectrum) is a density: see [`Framing`].
#[derive(Clone, Debug)]
pub struct Stft {
    framing: Framing,
    fft: RealFft,
    analysis: Arc<Aligned>,
    synthesis: Arc<Aligned>,
    /// With a longer hop, the frames overlap too little to be joined again.
    longest_hop: usize,
    offset: Option<Offset>,
}

impl Stft {
    /// A transform with the same `window` before analysis and after synthesis.
    #[must_use]
    pub fn new(framing: Framing, window: Window) -> Self {
        Self::with_windows(framing, window, window)
    }

    /// A transform with two windows. The `synthesis` window is rescaled, sample by sample, so that
    /// the overlapping frames add up to the input for any frame and hop.
    #[must_use]
    pub fn with_windows(framing: Framing, analysis: Window, synthesis: Window) -> Self {
        let len = framing.frame_len();
        let tapered = [analysis, synthesis] != [Window::Rectangular; 2];
        let longest_hop = if tapered { len * 3 / 4 } else { len };
        Self {
            longest_hop,
            ..Self::from_windows(framing, &analysis.samples(len), &synthesis.samples(len))
        }
    }

    /// A transform that resolves a whole frame, but whose [latency](Self::latency) is one hop
    /// (after Mauler and Martin, 2007). The analysis window rises over all but the last hop and falls
    /// over that one, and the synthesis window covers the last two hops.
    ///
    /// At a hop of half the frame, both are square-root Hann windows. The shorter the hop, the more
    /// the analysis leans on the newest samples, and the sooner one frame's output gives way to the
    /// next, whose gain has seen further ahead.
    ///
    /// # Errors
    /// If the hop is over half of the frame.
    pub fn low_delay(framing: Framing) -> Result<Self> {
        let (len, hop) = (framing.frame_len(), framing.hop_len());
        check_range("the hop in samples", hop, 1..=len / 2)?;
        // These shapes were chosen for the network's PESQ and SI-SDR at latencies of 10 and 20 ms.
        let share = 2.0 * hop as f64 / len as f64;
        let (rise, fall) =
            (Window::SqrtHann.samples(2 * (len - hop)), Window::SqrtHann.samples(2 * hop));
        let rise = rise[..len - hop].iter().map(|w| w.powf(2.0 - share));
        let analysis = Vec::from_iter(rise.chain(fall[hop..].iter().map(|w| w.powf(share.sqrt()))));

        let fade_len = (share * hop as f64).ceil() as usize;
        let fades = Window::Hann.samples(2 * fade_len);
        let (flat, unused) = (vec![1.0; hop - fade_len], vec![0.0; hop - fade_len]);
        let product = [&fades[..fade_len], &flat, &fades[fade_len..], &unused].concat();
        let synthesis = product.iter().zip(&analysis[len - 2 * hop..]);
        let synthesis = Vec::from_iter(synthesis.map(|(product, analysis)| product / analysis));
        Ok(Self::from_windows(framing, &analysis, &synthesis))
    }

    /// The `synthesis` window may be the shorter, and then covers the end of the frame.
    fn from_windows(framing: Framing, analysis: &[f64], synthesis: &[f64]) -> Self {
        let (len, hop) = (synthesis.len(), framing.hop_len());
        let end = &analysis[analysis.len() - len..];
        let norm = analysis.iter().map(|w| w * w).sum::<f64>().sqrt();
        let overlap: Vec<f64> = (0..hop)
            .map(|phase| (phase..len).step_by(hop).map(|n| end[n] * synthesis[n]).sum())
            .collect();
        let scale = norm / framing.fft_len() as f64;
        let joining = (0..len).map(|n| (synthesis[n] * scale / overlap[n % hop]) as f32);
        Self {
            framing,
            fft: RealFft::new(framing),
            analysis: Arc::new(analysis.iter().map(|w| (w / norm) as f32).collect()),
            synthesis: Arc::new(joining.collect()),
            longest_hop: len,
            offset: None,
        }
    }

    /// The same transform, blind to a constant offset in the samples, which would otherwise leak
    /// over the low bins. The spectra then add up to the input less that offset.
    #[must_use]
    pub fn ignoring_offset(self) -> Self {
        Self { offset: Some(Offset::new(self.framing)), ..self }
    }

    /// The transform with the two windows exchanged, for carrying a gradient back through this one:
    /// its analysis is the adjoint of this synthesis, and its synthesis that of this analysis. Both
    /// hold up to the factor of 2 by which a real transform weighs the bins between its two ends.
    #[must_use]
    pub fn transposed(&self) -> Self {
        let lead = std::iter::repeat_n(0.0, self.analysis.len() - self.synthesis.len());
        Self {
            analysis: Arc::new(lead.chain(self.synthesis.iter().copied()).collect()),
            synthesis: self.analysis.clone(),
            offset: None,
            ..self.clone()
        }
    }

    /// The sizes of this transform.
    #[must_use]
    pub fn framing(&self) -> Framing {
        self.framing
    }

    /// How many samples after it went in a hop comes out of a [`Synthesizer`]: a frame less a hop,
    /// or one hop with [`low_delay`](Self::low_delay).
    #[must_use]
    pub fn latency(&self) -> usize {
        self.synthesis.len() - self.framing.hop_len()
    }

    /// The state of one stream's analysis.
    #[must_use]
    pub fn analyzer(&self) -> Analyzer {
        Analyzer {
            hop_len: self.framing.hop_len(),
            fft: self.fft.clone(),
            window: self.analysis.clone(),
            offset: self.offset,
            frame: Aligned::zeros(self.framing.frame_len()),
            tapered: Aligned::zeros(self.framing.fft_len()),
            spectrum: vec![Complex32::ZERO; self.framing.bins()],
        }
    }

    /// The state of one stream's synthesis.
    ///
    /// # Errors
    /// If the frames are tapered, and overlap by less than a quarter.
    pub fn synthesizer(&self) -> Result<Synthesizer> {
        let (len, hop_len) = (self.synthesis.len(), self.framing.hop_len());
        check_range("the hop in samples", hop_len, 1..=self.longest_hop)?;
        Ok(Synthesizer {
            start: self.framing.frame_len() - len,
            hop_len,
            fft: self.fft.clone(),
            window: self.synthesis.clone(),
            frame: Aligned::zeros(self.framing.fft_len()),
            overlap: Aligned::zeros(len),
        })
    }

    /// Calls `visit` with the power spectrum of every frame that lies wholly inside `clip`.
    ///
    /// # Errors
    /// The first error of `visit`.
    pub fn for_each_power(
        &self,
        clip: &[f32],
        mut visit: impl FnMut(&[f32]) -> Result<()>,
    ) -> Result<()> {
        let mut analyzer = self.analyzer();
        let mut power = Aligned::zeros(self.framing.bins());
        let lead = self.framing.frame_len() - self.framing.hop_len();
        let (first, rest) = clip.split_at(lead.min(clip.len()));
        analyzer.shift_in(first);
        for hop in rest.chunks_exact(self.framing.hop_len()) {
            analyzer.power(hop, &mut power)?;
            visit(&power)?;
        }
        Ok(())
    }
}

/// Turns hops of samples into spectra. The stream is taken to be silent before its first sample.
///
/// NaN, infinity and samples beyond ±10¹² count as 0.
#[derive(Clone, Debug)]
pub struct Analyzer {
    hop_len: usize,
    fft: RealFft,
    window: Arc<Aligned>,
    offset: Option<Offset>,
    frame: Aligned,
    tapered: Aligned,
    spectrum: Vec<Complex32>,
}

impl Analyzer {
    /// Takes the next `hop` of samples, and writes the `spectrum` of the frame that ends with it.
    ///
    /// # Errors
    /// If a slice is not of the length that the [`Framing`] gives.
    pub fn spectrum(&mut self, hop: &[f32], spectrum: &mut [Complex32]) -> Result<()> {
        check_len("the spectrum", spectrum, self.spectrum.len())?;
        self.taper(hop)?;
        self.fft.forward(&mut self.tapered, spectrum)
    }

    /// Takes the next `hop` of samples, and writes the `power` of the frame that ends with it.
    ///
    /// # Errors
    /// If a slice is not of the length that the [`Framing`] gives.
    pub fn power(&mut self, hop: &[f32], power: &mut [f32]) -> Result<()> {
        check_len("the power spectrum", power, self.spectrum.len())?;
        self.taper(hop)?;
        self.fft.forward(&mut self.tapered, &mut self.spectrum)?;
        power_spectrum(&self.spectrum, power)
    }

    /// The samples of the latest frame.
    #[must_use]
    pub fn frame(&self) -> &[f32] {
        &self.frame
    }

    /// Forgets all samples so far.
    pub fn reset(&mut self) {
        self.frame.fill(0.0);
        self.offset.iter_mut().for_each(Offset::reset);
    }

    fn taper(&mut self, hop: &[f32]) -> Result<()> {
        check_len("the hop", hop, self.hop_len)?;
        self.shift_in(hop);
        let newest = &self.frame[self.frame.len() - self.hop_len..];
        let offset = self.offset.as_mut().map_or(0.0, |offset| offset.update(newest));
        let (tapered, padding) = self.tapered.split_at_mut(self.frame.len());
        lanewise!((frame = self.frame, window = self.window) -> (tapered) {
            // Digital silence has no offset.
            tapered = frame.simd_eq(0.0).select(frame, frame - offset) * window;
        });
        padding.fill(0.0);
        Ok(())
    }

    fn shift_in(&mut self, samples: &[f32]) {
        let kept = self.frame.len() - samples.len();
        self.frame.copy_within(samples.len().., 0);
        lanewise!((samples) -> (newest = self.frame[kept..]) {
            let audible = samples.abs().simd_ge(AUDIBLE.start) & samples.abs().simd_lt(AUDIBLE.end);
            newest = audible.select(samples, samples.constant(0.0));
        });
    }
}

/// Turns spectra back into hops of samples by overlap-add, some [latency](Stft::latency) after they went in.
#[derive(Clone, Debug)]
pub struct Synthesizer {
    /// Where in a frame the window starts.
    start: usize,
    hop_len: usize,
    fft: RealFft,
    window: Arc<Aligned>,
    frame: Aligned,
    overlap: Aligned,
}

impl Synthesizer {
    /// Takes the next `spectrum`, which is used up, and writes the `hop` that it completes.
    ///
    /// # Errors
    /// If a slice is not of the length that the [`Framing`] gives.
    pub fn synthesize(&mut self, spectrum: &mut [Complex32], hop: &mut [f32]) -> Result<()> {
        hop.fill(0.0);
        self.synthesize_onto(spectrum, hop)
    }

    /// Like [`synthesize`](Self::synthesize), but adds to what `hop` holds.
    ///
    /// # Errors
    /// If a slice is not of the length that the [`Framing`] gives.
    pub fn synthesize_onto(&mut self, spectrum: &mut [Complex32], hop: &mut [f32]) -> Result<()> {
        check_len("the hop", hop, self.hop_len)?;
        self.fft.inverse(spectrum, &mut self.frame)?;
        lanewise!((frame = self.frame[self.start..][..self.overlap.len()], window = self.window) -> (overlap = self.overlap) {
            overlap = frame.mul_add(window, overlap);
        });
        lanewise!((complete = self.overlap[..self.hop_len]) -> (hop) { hop += complete });
        let kept = self.overlap.len() - self.hop_len;
        self.overlap.copy_within(self.hop_len.., 0);
        self.overlap[kept..].fill(0.0);
        Ok(())
    }

    /// Forgets all spectra so far.
    pub fn reset(&mut self) {
        self.overlap.fill(0.0);
    }
}

/// Writes the squared magnitude of each bin of `spectrum`.
///
/// # Errors
/// If the slices differ in length.
pub fn power_spectrum(spectrum: &[Complex32], power: &mut [f32]) -> Result<()> {
    check_len("the power spectrum", power, spectrum.len())?;
    vectorized!(_ => {
        for (power, bin) in power.iter_mut().zip(spectrum) {
            *power = bin.norm_sqr();
        }
    });
    Ok(())
}
