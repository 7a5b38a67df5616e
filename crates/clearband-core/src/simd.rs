//! Vector code, written once and compiled for every instruction set.
//!
//! A kernel is either a [`lanewise!`](crate::lanewise) formula or the body of a
//! [`vectorized!`](crate::vectorized) call. Every function that it calls with vectors must be
//! `#[inline(always)]`: one that is not is compiled for the baseline, and runs six times slower.

mod aligned;
mod lanewise;
mod level;
mod math;
mod matrix;
mod product;

pub use aligned::Aligned;
#[doc(hidden)]
pub use fearless_simd;
#[doc(hidden)]
pub use lanewise::map_lanes;
pub use lanewise::{dot, maximum, sum};
pub use level::{UnknownLevel, at_every_level, check_chosen_level, level, level_name};
pub use math::VectorMath;
pub use matrix::Matrix;
pub use product::Product;

/// The `f32` lanes of the widest vector. Rows padded to a multiple suit every instruction set.
pub const BLOCK: usize = 16;

/// What a kernel needs in scope.
pub mod prelude {
    pub use fearless_simd::f32x16;
    pub use fearless_simd::prelude::*;

    pub use super::{BLOCK, VectorMath};
}

/// Runs an expression with the best instruction set of this processor.
///
/// ```
/// use clearband_core::{simd::prelude::*, vectorized};
///
/// let total = vectorized!(simd => f32x16::splat(simd, 0.0).exp().reduce_sum());
/// assert_eq!(total, 16.0);
/// ```
#[macro_export]
macro_rules! vectorized {
    ($simd:pat => $body:expr) => {
        $crate::simd::fearless_simd::dispatch!($crate::simd::level(), $simd => $body)
    };
}
