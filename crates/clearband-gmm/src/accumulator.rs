//! The sufficient statistics of EM, and the estimates that follow from them.

use clearband_core::simd::{Aligned, Matrix};
use clearband_core::{Result, check_len, check_range, lanewise, vectorized};
#[cfg(feature = "rayon")]
use rayon::prelude::*;

use crate::components::{Components, Density, check_frames};
use crate::posterior::Block;

/// Sums run in `f32` over this many frames, and in `f64` from there.
const BLOCK_FRAMES: usize = 192;
/// Frames are split the same way whatever the number of threads, so the sums come out the same.
const SHARDS: usize = 16;
const LEAST_SHARD_FRAMES: usize = 10 * BLOCK_FRAMES;
/// A component with no frames keeps its place as if it had this many.
const LEAST_COUNT: f64 = 1e-6;

/// What keeps a fitted mixture's variances from collapsing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Regularization {
    /// The least variance, as a share of the data's own in that dimension. For full covariances it
    /// is added to the diagonal.
    pub variance_floor: f32,
    /// Added to every variance, in the data's units.
    pub added_variance: f32,
    /// Pulls each covariance toward the components' average, with the weight of this many frames.
    pub shrinkage: f32,
}

impl Default for Regularization {
    fn default() -> Self {
        Self { variance_floor: 1e-3, added_variance: 0.0, shrinkage: 0.0 }
    }
}

impl Regularization {
    pub(crate) fn check(&self) -> Result<()> {
        check_range("the variance floor", self.variance_floor, 1e-6..=1.0)?;
        check_range("the added variance", self.added_variance, 0.0..=1e30)?;
        check_range("the shrinkage", self.shrinkage, 0.0..=1e9)
    }
}

/// Which products of a frame's values are summed, besides 1 and the values themselves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Moments {
    Values,
    Squares,
    Products,
}

impl Moments {
    /// The pairs of dimensions. Products run along the rows of the lower triangle.
    pub(crate) fn pairs(self, dimensions: usize) -> impl Iterator<Item = (usize, usize)> {
        let rows = if self == Self::Values { 0 } else { dimensions };
        (0..rows)
            .flat_map(move |i| (if self == Self::Squares { i } else { 0 }..=i).map(move |j| (i, j)))
    }
}

/// What some frames say about each component of one mixture: counts, sums and sums of squares.
///
/// Accumulators of the same mixture [merge](Self::merge), so one pass of EM can be spread over
/// threads, or over more data than memory holds:
///
/// ```
/// # use clearband_gmm::{DiagonalGmm, Regularization};
/// # let (first, rest) = ([0.0, 1.0], [[4.0, 5.0], [5.0, 6.0]]);
/// let gmm = DiagonalGmm::new(&[0.5, 0.5], &[0.0, 4.0], &[1.0, 1.0])?;
/// let mut total = gmm.accumulate(&first)?;
/// for batch in rest {
///     total.merge(&gmm.accumulate(&batch)?)?;
/// }
/// let better = gmm.maximize(&total, &Regularization::default())?;
/// assert!((better.means()[1] - 5.0).abs() < 0.05);
/// # Ok::<(), clearband_gmm::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Accumulator {
    /// The point that the sums are taken about.
    centre: Vec<f32>,
    components: usize,
    frames: usize,
    log_likelihood: f64,
    /// A row of components for 1, for each dimension, and for each pair of the moments.
    sums: Vec<f64>,
}

/// A mixture's next parameters.
pub(crate) struct Estimate {
    pub(crate) weights: Vec<f32>,
    pub(crate) means: Vec<f32>,
    /// Each component's covariance for each pair of the moments.
    pub(crate) spreads: Vec<f64>,
    /// The least variance in each dimension.
    pub(crate) floors: Vec<f64>,
}

/// The scratch space of a shard. It is reused, as touching fresh pages costs a tenth of a pass.
struct Workspace {
    block: Block,
    tracks: Aligned,
    sums: Matrix,
}

impl Accumulator {
    pub(crate) fn gather(mixture: &impl Density, moments: Moments, frames: &[f32]) -> Result<Self> {
        let dimensions = mixture.components().dimensions();
        let shard =
            (frames.len() / dimensions).div_ceil(SHARDS).max(LEAST_SHARD_FRAMES) * dimensions;
        let mut total = Self::empty(mixture.components(), moments);
        let rows = total.sums.len() / total.components;
        let workspace = || Workspace {
            block: Block::new(mixture, BLOCK_FRAMES),
            tracks: Aligned::zeros(rows * BLOCK_FRAMES),
            sums: Matrix::zeros(rows, mixture.columns()),
        };
        let of_shard =
            |room: &mut Workspace, frames| Self::of_shard(mixture, moments, frames, room);
        #[cfg(feature = "rayon")]
        let parts: Vec<_> = frames.par_chunks(shard).map_init(workspace, of_shard).collect();
        #[cfg(not(feature = "rayon"))]
        let parts =
            frames.chunks(shard).scan(workspace(), |room, frames| Some(of_shard(room, frames)));
        parts.into_iter().try_for_each(|part| total.merge(&part?))?;
        Ok(total)
    }

    fn empty(mixture: &Components, moments: Moments) -> Self {
        let rows = 1 + mixture.dimensions() + moments.pairs(mixture.dimensions()).count();
        let (centre, components) = (mixture.centre.clone(), mixture.count());
        Self {
            centre,
            components,
            frames: 0,
            log_likelihood: 0.0,
            sums: vec![0.0; rows * components],
        }
    }

    /// The sums are one matrix product: each moment's track over time, times the posteriors.
    fn of_shard(
        mixture: &impl Density,
        moments: Moments,
        frames: &[f32],
        Workspace { block, tracks, sums }: &mut Workspace,
    ) -> Result<Self> {
        let mut total = Self::empty(mixture.components(), moments);
        let dimensions = total.centre.len();
        total.frames = check_frames(frames, dimensions)?;
        for frames in frames.chunks(BLOCK_FRAMES * dimensions) {
            let scores = &mut [0.0; BLOCK_FRAMES][..frames.len() / dimensions];
            block.expect(mixture, frames, scores)?;
            total.log_likelihood += scores.iter().copied().map(f64::from).sum::<f64>();
            write_tracks(
                &block.centred[..frames.len()],
                dimensions,
                moments,
                tracks.as_chunks_mut().0,
            );
            block.joint.multiply(tracks, BLOCK_FRAMES, sums.padded_mut());
            vectorized!(_ => {
                for (row, totals) in total.sums.chunks_exact_mut(total.components).enumerate() {
                    for (total, &sum) in totals.iter_mut().zip(sums.row(row)) {
                        *total += f64::from(sum);
                    }
                }
            });
        }
        Ok(total)
    }

    /// Adds the frames of `other`, which must come from the same mixture.
    ///
    /// # Errors
    /// If `other` comes from a mixture of another shape or mean.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        other.check_source(self.components, &self.centre)?;
        check_len("the accumulator's sums", &other.sums, self.sums.len())?;
        self.frames += other.frames;
        self.log_likelihood += other.log_likelihood;
        self.sums.iter_mut().zip(&other.sums).for_each(|(sum, other)| *sum += other);
        Ok(())
    }

    /// How many frames went in.
    #[must_use]
    pub fn frames(&self) -> usize {
        self.frames
    }

    /// The frames' mean log likelihood, or 0 if there were none.
    #[must_use]
    pub fn mean_log_likelihood(&self) -> f64 {
        self.log_likelihood / self.frames.max(1) as f64
    }

    /// How many frames fell to each component.
    #[must_use]
    pub fn counts(&self) -> &[f64] {
        self.row(0)
    }

    /// Each component's sum of its frames' values in one `dimension`, less the centre.
    pub(crate) fn values(&self, dimension: usize) -> &[f64] {
        self.row(1 + dimension)
    }

    fn row(&self, row: usize) -> &[f64] {
        &self.sums[row * self.components..][..self.components]
    }

    fn check_source(&self, components: usize, centre: &[f32]) -> Result<()> {
        check_len("the accumulator's counts", self.counts(), components)?;
        check_len("the accumulator's frames", &self.centre, centre.len())?;
        let mut means = self.centre.iter().zip(centre);
        means.try_for_each(|(&own, &mean)| {
            check_range("the mean of the accumulator's mixture", own, mean..=mean)
        })
    }

    /// The frames' means, pulled toward the `mixture`'s with the weight of `relevance` frames.
    pub(crate) fn means(&self, mixture: &Components, relevance: f64) -> Result<Vec<f32>> {
        self.check_source(mixture.count(), &mixture.centre)?;
        let mut means = mixture.means.clone();
        for (i, mean) in means.chunks_mut(self.centre.len()).enumerate() {
            for (j, mean) in mean.iter_mut().enumerate() {
                let pull =
                    self.values(j)[i] - self.counts()[i] * f64::from(mixture.centred_mean(i, j));
                *mean += (pull / (self.counts()[i] + relevance).max(LEAST_COUNT)) as f32;
            }
        }
        Ok(means)
    }

    pub(crate) fn estimate(
        &self,
        mixture: &Components,
        moments: Moments,
        rules: &Regularization,
    ) -> Result<Estimate> {
        rules.check()?;
        check_range("the number of frames", self.frames, 1..=usize::MAX)?;
        let means = self.means(mixture, 0.0)?;
        check_len("the accumulator's sums", &self.sums, Self::empty(mixture, moments).sums.len())?;
        let (dimensions, frames) = (self.centre.len(), self.frames as f64);
        let counts: Vec<f64> = self.counts().iter().map(|count| count.max(LEAST_COUNT)).collect();
        let shrinkage = f64::from(rules.shrinkage) + LEAST_COUNT;
        let pairs = moments.pairs(dimensions).count();
        let (mut spreads, mut floors) = (vec![0.0; pairs * self.components], Vec::new());
        for (pair, (a, b)) in moments.pairs(dimensions).enumerate() {
            let products = self.row(1 + dimensions + pair);
            let scatter =
                |i: usize| products[i] - self.values(a)[i] * self.values(b)[i] / counts[i];
            let pooled = (0..self.components).map(scatter).sum::<f64>() / frames;
            for (i, spreads) in spreads.chunks_mut(pairs).enumerate() {
                spreads[pair] = (scatter(i) + shrinkage * pooled) / (counts[i] + shrinkage);
            }
            if a == b {
                let mean = |row: &[f64]| row.iter().sum::<f64>() / frames;
                let variance = mean(products) - mean(self.values(a)).powi(2);
                floors.push(f64::from(rules.variance_floor) * usable_variance(variance));
            }
        }
        let weights = counts.iter().map(|count| (count / frames) as f32).collect();
        Ok(Estimate { weights, means, spreads, floors })
    }
}

/// A constant column has no scale of its own, so it gets a unit one.
pub(crate) fn usable_variance(variance: f64) -> f64 {
    if variance > 1e-24 { variance } else { 1.0 }
}

/// Writes each moment's value in each frame, and zeros after the last.
fn write_tracks(
    centred: &[f32],
    dimensions: usize,
    moments: Moments,
    tracks: &mut [[f32; BLOCK_FRAMES]],
) {
    let (linear, products) = tracks.split_at_mut(1 + dimensions);
    let count = centred.len() / dimensions;
    linear[0].fill(1.0);
    linear.iter_mut().for_each(|track| track[count..].fill(0.0));
    for (time, frame) in (0..BLOCK_FRAMES).zip(centred.chunks_exact(dimensions)) {
        linear[1..].iter_mut().zip(frame).for_each(|(track, &value)| track[time] = value);
    }
    for (product, (a, b)) in products.iter_mut().zip(moments.pairs(dimensions)) {
        lanewise!((a = linear[1 + a], b = linear[1 + b]) -> (product) { product = a * b });
    }
}
