//! Formulas applied to every element of some slices, and sums over them.

use super::prelude::*;
use crate::vectorized;

/// Applies a formula to all elements of some slices, a vector at a time.
///
/// The slices before the arrow are read; those after it are read and written. Inside the braces,
/// each name stands for a vector of that slice. `name = expression` names a slice on the spot.
///
/// # Panics
/// If the slices differ in length. A stage checks its caller's with [`check_len`](crate::check_len).
///
/// ```
/// use clearband_core::lanewise;
///
/// let (power, mut average) = ([1.0, 4.0, 9.0], [1.0; 3]);
/// lanewise!((power) -> (average) { average += (power.sqrt() - average) * 0.5 });
/// assert_eq!(average, [1.0, 1.5, 2.0]);
/// ```
#[macro_export]
macro_rules! lanewise {
    (($($input:ident $(= $read:expr)?),* $(,)?)
        -> ($($output:ident $(= $written:expr)?),+ $(,)?) $formula:block) => {{
        #[allow(unused_imports)]
        use $crate::simd::prelude::*;
        let inputs = [$(&$crate::lanewise!(@slice $input $($read)?)[..]),*];
        let outputs = [$(&mut $crate::lanewise!(@slice $output $($written)?)[..]),+];
        $crate::vectorized!(simd => $crate::simd::map_lanes(
            simd,
            inputs,
            outputs,
            #[inline(always)]
            #[allow(unused_assignments)]
            |[$($input),*], [$(mut $output),+]| {
                $formula;
                [$($output),+]
            },
        ))
    }};
    (@slice $name:ident) => { $name };
    (@slice $name:ident $slice:expr) => { $slice };
}

/// The loop behind [`lanewise!`].
#[inline(always)]
pub fn map_lanes<S: Simd, const I: usize, const O: usize>(
    simd: S,
    inputs: [&[f32]; I],
    outputs: [&mut [f32]; O],
    formula: impl Fn([S::f32s; I], [S::f32s; O]) -> [S::f32s; O],
) {
    let lanes = S::f32s::LEN;
    let len = outputs[0].len();
    for input in inputs {
        check_same_len(input.len(), len);
    }
    for output in &outputs {
        check_same_len(output.len(), len);
    }
    let zero = S::f32s::splat(simd, 0.0);

    // The last vector overlaps the one before. It is worked out first, from values that the loop
    // has yet to change, and stored last.
    let last = len.saturating_sub(lanes);
    let (mut read, mut written) = ([zero; I], [zero; O]);
    for i in 0..I {
        read[i] = load_padded(simd, &inputs[i][last..len], 1.0);
    }
    for o in 0..O {
        written[o] = load_padded(simd, &outputs[o][last..len], 1.0);
    }
    let tail = formula(read, written);

    let mut at = 0;
    while at < last {
        for i in 0..I {
            read[i] = S::f32s::from_slice(simd, &inputs[i][at..at + lanes]);
        }
        for o in 0..O {
            written[o] = S::f32s::from_slice(simd, &outputs[o][at..at + lanes]);
        }
        written = formula(read, written);
        for o in 0..O {
            written[o].store_slice(&mut outputs[o][at..at + lanes]);
        }
        at += lanes;
    }

    for o in 0..O {
        if len >= lanes {
            tail[o].store_slice(&mut outputs[o][last..len]);
        } else {
            outputs[o][..len].copy_from_slice(&tail[o].to_array().as_ref()[..len]);
        }
    }
}

#[inline(always)]
fn check_same_len(one: usize, other: usize) {
    #[cold]
    #[inline(never)]
    fn fail(one: usize, other: usize) -> ! {
        panic!("slices of {one} and {other} values cannot be paired");
    }
    if one != other {
        fail(one, other);
    }
}

/// At most a vector's worth of `values`, with `padding` in the lanes left over.
#[inline(always)]
fn load_padded<S: Simd>(simd: S, values: &[f32], padding: f32) -> S::f32s {
    if values.len() == S::f32s::LEN {
        return S::f32s::from_slice(simd, values);
    }
    let mut vector = S::f32s::splat(simd, padding);
    vector.as_mut_slice()[..values.len()].copy_from_slice(values);
    vector
}

/// The sum of `values`.
#[must_use]
pub fn sum(values: &[f32]) -> f32 {
    let (blocks, rest) = values.as_chunks::<BLOCK>();
    vectorized!(simd => {
        let mut total = f32x16::splat(simd, 0.0);
        for block in blocks {
            total += f32x16::load_array_ref(simd, block);
        }
        total.reduce_sum() + rest.iter().sum::<f32>()
    })
}

/// The greatest of `values`, or minus infinity if there are none.
#[must_use]
pub fn maximum(values: &[f32]) -> f32 {
    let (blocks, rest) = values.as_chunks::<BLOCK>();
    vectorized!(simd => {
        let mut greatest = f32x16::splat(simd, f32::NEG_INFINITY);
        for block in blocks {
            greatest = greatest.max(f32x16::load_array_ref(simd, block));
        }
        rest.iter().copied().fold(greatest.reduce_max(), f32::max)
    })
}

/// The sum of the products of `left` and `right`.
///
/// # Panics
/// If they differ in length.
#[must_use]
pub fn dot(left: &[f32], right: &[f32]) -> f32 {
    check_same_len(left.len(), right.len());
    let (left, left_rest) = left.as_chunks::<BLOCK>();
    let (right, right_rest) = right.as_chunks::<BLOCK>();
    vectorized!(simd => {
        let mut total = f32x16::splat(simd, 0.0);
        for (left, right) in left.iter().zip(right) {
            let right = f32x16::load_array_ref(simd, right);
            total = f32x16::load_array_ref(simd, left).mul_add(right, total);
        }
        total.reduce_sum() + left_rest.iter().zip(right_rest).map(|(l, r)| l * r).sum::<f32>()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::at_every_level;

    #[test]
    fn each_element_is_updated_once_at_any_length() {
        at_every_level(|| {
            for len in 0..50 {
                let ramp: Vec<f32> = (0..len).map(|i| i as f32).collect();
                let mut total = vec![1.0; len];
                lanewise!((ramp) -> (total) { total += ramp });
                assert_eq!(total, (1..=len).map(|i| i as f32).collect::<Vec<_>>());
            }
        });
    }

    #[test]
    #[should_panic = "slices of 20 and 19 values"]
    fn a_formula_refuses_slices_of_two_lengths() {
        let (long, mut short) = ([1.0; 20], [0.0; 19]);
        lanewise!((long) -> (short) { short += long });
    }

    #[test]
    #[should_panic = "slices of 2 and 3 values"]
    fn a_dot_product_refuses_slices_of_two_lengths() {
        let _ = dot(&[1.0; 2], &[1.0; 3]);
    }

    #[test]
    fn sums_match_their_closed_forms() {
        at_every_level(|| {
            for n in 1..50 {
                let ramp: Vec<f32> = (1..=n).map(|i| i as f32).collect();
                assert_eq!(sum(&ramp), (n * (n + 1) / 2) as f32);
                assert_eq!(dot(&ramp, &ramp), (n * (n + 1) * (2 * n + 1) / 6) as f32);
                assert_eq!(maximum(&ramp), n as f32);
            }
        });
    }
}
