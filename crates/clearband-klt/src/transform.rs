//! The Karhunen-Loève transform of a frame: equations 1 to 3, and the filter of equation 18.

use std::f64::consts::PI;
use std::sync::Arc;

use clearband_core::simd::prelude::*;
use clearband_core::simd::{Aligned, Matrix};
use clearband_core::{Error, Framing, Result, check_len, check_range, lanewise, vectorized};
use clearband_frontend::{Stft, Window};

use crate::ToeplitzEigen;
use crate::eigen::Listing;

/// The transform sees the spectrum up to here, as if the audio had been sampled at twice this rate.
const TOP_HZ: f32 = 8_000.0;

/// Finds the eigenvectors of frames' covariances, and works along them.
///
/// A frame's covariance is the Toeplitz matrix of its first K autocorrelation lags. The paper's text
/// suggests a few vectors that do not overlap, but their covariance has almost no rank.
///
/// Everything goes through power spectra, of which only the bins up to 8 kHz are used. So one order
/// and one model suit every rate, with no resampling. Clones share the tables.
#[derive(Clone, Debug)]
pub struct Klt {
    tables: Arc<Tables>,
    solver: ToeplitzEigen,
    frames: usize,
    values: Aligned,
    vectors: Aligned,
    /// A row an eigenvector: its power response at the K points.
    responses: Matrix,
    at_points: Aligned,
    at_bins: Aligned,
}

/// The power response of a vector of K taps is a cosine series of K terms. So K *points*, evenly
/// spaced in frequency, hold all of it, and integrate it exactly against another.
#[derive(Debug)]
struct Tables {
    bins: usize,
    bins_to_lags: Matrix,
    /// With the weights of the integral.
    lags_to_points: Matrix,
    /// From the first half of a symmetric vector, or an antisymmetric one, to its amplitude.
    taps_to_points: [Matrix; 2],
    points_to_bins: Matrix,
}

impl Tables {
    fn new(framing: Framing, order: usize) -> Result<Self> {
        let last = ((TOP_HZ / framing.bin_hz()).round() as usize).min(framing.bins() - 1);
        check_range("the order of the transform", order, 2..=last)?;
        if !order.is_multiple_of(2) {
            return Err(Error::Unsupported { what: "an odd order of the transform" });
        }
        let cosines: Vec<f32> =
            (0..2 * last).map(|i| (PI * i as f64 / last as f64).cos() as f32).collect();
        let bin_cosine = |bin: usize, lag: usize| cosines[bin * lag % cosines.len()];
        let angle = |point: usize| PI * (point as f64 + 0.5) / order as f64;
        let twice_past = |first: bool| if first { 1.0 } else { 2.0 };

        let bins_to_lags = Matrix::from_fn(last + 1, order, |bin, lag| {
            twice_past(bin % last == 0) * bin_cosine(bin, lag) / cosines.len() as f32
        });
        let lags_to_points = Matrix::from_fn(order, order, |lag, point| {
            twice_past(lag == 0) * (lag as f64 * angle(point)).cos() as f32 / order as f32
        });
        let taps_to_points = [f64::cos, f64::sin].map(|wave| {
            let from_middle = |tap: usize| (order - 1) as f64 / 2.0 - tap as f64;
            Matrix::from_fn(order / 2, order, |tap, point| {
                2.0 * wave(from_middle(tap) * angle(point)) as f32
            })
        });
        // The same weights take the points back to the series' terms.
        let points_to_lags =
            Matrix::from_fn(order, order, |point, lag| lags_to_points.row(lag)[point]);
        let mut points_to_bins = Matrix::zeros(order, last + 1);
        let lags_to_bins = Matrix::from_fn(order, last + 1, |lag, bin| bin_cosine(bin, lag));
        lags_to_bins.multiply(
            points_to_lags.padded(),
            points_to_lags.stride(),
            points_to_bins.padded_mut(),
        );
        Ok(Self {
            bins: framing.bins(),
            bins_to_lags,
            lags_to_points,
            taps_to_points,
            points_to_bins,
        })
    }
}

impl Klt {
    /// The paper's front end: unwindowed frames of `frame_seconds` that overlap by half, padded so
    /// that their power spectra hold their whole autocorrelation. Output is joined under a Hann
    /// window.
    ///
    /// # Errors
    /// If the rate is not from 8 to 192 kHz, or the frame's length is outside
    /// [`Framing::FRAME_LENS`].
    pub fn stft(sample_rate: u32, frame_seconds: f32) -> Result<Stft> {
        let framing = Framing::overlapping(sample_rate, frame_seconds, 2)?.padded();
        Ok(Stft::with_windows(framing, Window::Rectangular, Window::Hann))
    }

    /// A transform of even `order` K for the spectra of `framing`.
    ///
    /// # Errors
    /// If the order is odd, is not from 2 to 256, or is not under the number of bins up to 8 kHz.
    pub fn new(framing: Framing, order: usize) -> Result<Self> {
        let (solver, tables) = (ToeplitzEigen::new(order)?, Tables::new(framing, order)?);
        let responses = Matrix::zeros(order, order);
        Ok(Self {
            solver,
            frames: 0,
            values: Aligned::zeros(ToeplitzEigen::BATCH * order),
            vectors: Aligned::zeros(ToeplitzEigen::BATCH * order * order),
            at_points: Aligned::zeros(responses.stride()),
            at_bins: Aligned::zeros(tables.points_to_bins.stride()),
            responses,
            tables: Arc::new(tables),
        })
    }

    /// K: the number of lags and of eigenvectors.
    #[must_use]
    pub fn order(&self) -> usize {
        self.solver.order()
    }

    /// The number of bins, from the first, that the transform covers.
    #[must_use]
    pub fn covered_bins(&self) -> usize {
        self.tables.bins_to_lags.rows()
    }

    pub(crate) fn bins(&self) -> usize {
        self.tables.bins
    }

    /// Writes the K `lags` of the autocorrelation that goes with a `power` spectrum: the first row
    /// of the covariance matrix.
    ///
    /// # Errors
    /// If `power` has not a value for each bin, or `lags` does not hold K.
    pub fn autocorrelation(&mut self, power: &[f32], lags: &mut [f32]) -> Result<()> {
        check_len("the power spectrum", power, self.bins())?;
        check_len("the lags", lags, self.order())?;
        self.tables.bins_to_lags.multiply(power, 0, &mut self.at_points);
        lags.copy_from_slice(&self.at_points[..lags.len()]);
        Ok(())
    }

    /// Equation 1 for up to [`BATCH`](ToeplitzEigen::BATCH) frames, whose `lags` follow one another.
    /// Returns their eigenvalues, which are not sorted.
    ///
    /// # Errors
    /// If the lags are not finite, are not K for each frame, or are of too many frames.
    pub fn decompose(&mut self, lags: &[f32]) -> Result<&[f32]> {
        let order = self.order();
        check_range("the number of lags", lags.len(), 0..=self.values.len())?;
        self.solver.solve_listed(
            Listing::BySymmetry,
            lags,
            &mut self.values[..lags.len()],
            &mut self.vectors[..lags.len() * order],
        )?;
        self.frames = lags.len() / order;
        Ok(&self.values[..lags.len()])
    }

    /// The eigenvectors of one `frame` of the last [`decompose`](Self::decompose), from 0.
    ///
    /// # Errors
    /// If that call had no such frame.
    pub fn directions(&mut self, frame: usize) -> Result<Directions<'_>> {
        check_range(
            "the number of frames decomposed",
            self.frames,
            frame.saturating_add(1)..=usize::MAX,
        )?;
        let (order, stride) = (self.order(), self.responses.stride());
        let vectors = self.vectors[frame * order * order..].chunks(order * order / 2);
        let responses = self.responses.padded_mut().chunks_mut(order / 2 * stride);
        for ((table, vectors), responses) in
            self.tables.taps_to_points.iter().zip(vectors).zip(responses)
        {
            table.multiply(vectors, order, responses);
        }
        lanewise!(() -> (response = self.responses.padded_mut()) { response *= response });
        Ok(Directions { klt: self, frame })
    }
}

/// The eigenvectors of one frame's covariance.
#[derive(Debug)]
pub struct Directions<'a> {
    klt: &'a mut Klt,
    frame: usize,
}

impl Directions<'_> {
    /// z of equation 3: the frame's own energy along each vector.
    #[must_use]
    pub fn eigenvalues(&self) -> &[f32] {
        &self.klt.values[self.frame * self.klt.order()..][..self.klt.order()]
    }

    /// The vectors, of K values each, one after another.
    #[must_use]
    pub fn eigenvectors(&self) -> &[f32] {
        let len = self.klt.order().pow(2);
        &self.klt.vectors[self.frame * len..][..len]
    }

    /// Equations 2 and 7: writes the `energies` vᵀ R v along each vector of another signal, such as
    /// the noise, whose covariance R has these `lags`.
    ///
    /// # Errors
    /// If a slice does not hold K values.
    pub fn energies(&mut self, lags: &[f32], energies: &mut [f32]) -> Result<()> {
        let Klt { tables, responses, at_points, .. } = &mut *self.klt;
        check_len("the lags", lags, responses.rows())?;
        check_len("the energies", energies, responses.rows())?;
        tables.lags_to_points.multiply(lags, 0, at_points);
        let (spectrum, _) = at_points.as_chunks::<BLOCK>();
        let responses = responses.padded().as_chunks().0.chunks_exact(spectrum.len());
        vectorized!(simd => {
            for (energy, response) in energies.iter_mut().zip(responses) {
                let mut sum = f32x16::splat(simd, 0.0);
                for (response, power) in response.iter().zip(spectrum) {
                    sum = f32x16::load_array_ref(simd, response).mul_add(f32x16::load_array_ref(simd, power), sum);
                }
                *energy = sum.reduce_sum();
            }
        });
        Ok(())
    }

    /// Equation 18, V G Vᵀ, averaged over every position of a sliding vector. That is a zero-phase
    /// filter; this writes its `response` in each [covered bin](Klt::covered_bins).
    ///
    /// # Errors
    /// If there are not K gains, or `response` has not a value for each covered bin.
    pub fn filter(&mut self, gains: &[f32], response: &mut [f32]) -> Result<()> {
        check_len("the gains", gains, self.klt.order())?;
        check_len("the response", response, self.klt.covered_bins())?;
        let Klt { tables, responses, at_points, at_bins, .. } = &mut *self.klt;
        responses.multiply(gains, 0, at_points);
        tables.points_to_bins.multiply(at_points, 0, at_bins);
        let share = (gains.len() as f32).recip();
        lanewise!((total = at_bins[..response.len()]) -> (response) { response = total * share });
        Ok(())
    }
}
