//! The QL algorithm for tridiagonal matrices, with an explicit Wilkinson shift in each lane.

use std::ops::{Add, Range, Sub};

use clearband_core::simd::prelude::*;

use super::interleaved::Interleaved;

/// An off-diagonal entry under this share of the norm counts as zero.
const TOLERANCE: f32 = 2e-6;
/// The cap on sweeps. Convergence is cubic, and takes under two a row.
const SWEEPS_PER_ROW: usize = 8;
/// The processor cannot look past the rotation of more vectors than this, to the next step's root.
const LONG_ROW: usize = 20;

/// Turns `diagonal` into the eigenvalues, and rotates the rows of `basis` into the eigenvectors.
#[inline(always)]
pub(super) fn diagonalize<S: Simd, const WIDE: bool>(
    layout: Interleaved<S, WIDE>,
    diagonal: &mut [f32],
    off_diagonal: &mut [f32],
    basis: &mut [f32],
) {
    let lanes = S::f32s::LEN;
    // A half may be zero, but the whole matrix has a norm of 1 or more.
    let mut norm = layout.constant(1.0);
    for (on, off) in diagonal.chunks_exact(lanes).zip(off_diagonal.chunks_exact(lanes)) {
        norm = norm.max(layout.load(on, 0).abs().max(layout.load(off, 0).abs()));
    }
    let tolerance = norm * TOLERANCE;
    let mut top = 0;
    for _ in 0..SWEEPS_PER_ROW * layout.size {
        while top + 1 < layout.size
            && layout.load(off_diagonal, top * lanes).abs().simd_lt(tolerance).all_true()
        {
            top += 1;
        }
        if top + 1 == layout.size {
            return;
        }
        let (diagonal, off_diagonal) =
            (&mut diagonal[top * lanes..], &mut off_diagonal[top * lanes..]);
        let (start, shift) = choose_shift(layout, diagonal, off_diagonal, tolerance);
        sweep(
            layout,
            diagonal,
            off_diagonal,
            &mut basis[top * layout.stride()..],
            tolerance,
            start,
            shift,
        );
    }
}

/// Each lane's first unfinished row, and the eigenvalue of the 2 x 2 block there that is nearer its
/// corner. No lane waits for another, so none depends on its neighbours.
#[inline(always)]
fn choose_shift<S: Simd, const WIDE: bool>(
    layout: Interleaved<S, WIDE>,
    diagonal: &[f32],
    off_diagonal: &[f32],
    tolerance: S::f32s,
) -> (S::f32s, S::f32s) {
    let (lanes, never) = (S::f32s::LEN, layout.constant(f32::MAX));
    let (mut start, mut corner, mut next, mut joining) = (never, tolerance, tolerance, tolerance);
    for i in 0..diagonal.len() / lanes - 1 {
        let off = layout.load(off_diagonal, i * lanes);
        let found = off.abs().simd_ge(tolerance) & start.simd_eq(never);
        start = found.select(layout.constant(i as f32), start);
        corner = found.select(layout.load(diagonal, i * lanes), corner);
        next = found.select(layout.load(diagonal, (i + 1) * lanes), next);
        joining = found.select(off, joining);
        if start.simd_lt(never).all_true() {
            break;
        }
    }
    let (gap, square) = ((next - corner) * 0.5, joining * joining);
    (start, corner - square / (gap + gap.mul_add(gap, square).sqrt().copysign(gap)))
}

/// One QL step: plane rotations from the last row up. Above a lane's `start`, it changes nothing.
#[inline(always)]
fn sweep<S: Simd, const WIDE: bool>(
    layout: Interleaved<S, WIDE>,
    diagonal: &mut [f32],
    off_diagonal: &mut [f32],
    basis: &mut [f32],
    tolerance: S::f32s,
    start: S::f32s,
    shift: S::f32s,
) {
    let (lanes, stride) = (S::f32s::LEN, layout.stride());
    let (zero, one) = (layout.constant(0.0), layout.constant(1.0));
    let last = diagonal.len() / lanes - 1;
    let mut row_number = layout.constant(last as f32);
    let mut shift_below = row_number.simd_ge(start).select(shift, zero);
    let (mut pivot, mut cos, mut sin) =
        (layout.load(diagonal, last * lanes) - shift_below, one, zero);
    let [mut waiting, mut begun] = [[Rotation::new(one, zero); 2]; 2];
    let span = layout.span(layout.size);
    let middle = if WIDE && span > LONG_ROW * lanes { layout.span(layout.size / 2) } else { span };
    for i in (0..last).rev() {
        row_number -= 1.0;
        let shift_here = row_number.simd_ge(start).select(shift, zero);
        let (on, off) =
            (layout.load(diagonal, i * lanes) - shift_here, layout.load(off_diagonal, i * lanes));
        let joined = off.abs().simd_ge(tolerance);
        let (turned_off, turned_pivot) = (cos * off, cos * pivot);

        // Each step waits for the last one's pivot, so the root and the division run side by side.
        let square = pivot.mul_add(pivot, joined.select(off * off, one));
        let (length, reciprocal) = (square.sqrt(), square.recip());
        (sin * joined.select(length, pivot))
            .store_slice(&mut off_diagonal[(i + 1) * lanes..][..lanes]);
        cos = joined.select(pivot * reciprocal * length, one);
        sin = joined.select(off * reciprocal * length, zero);
        pivot = joined.select(pivot.mul_sub(on, off * turned_off) * reciprocal * length, on);
        let below = sin.mul_add(cos.mul_add(turned_off, sin * on), turned_pivot) + shift_below;
        below.store_slice(&mut diagonal[(i + 1) * lanes..][..lanes]);
        shift_below = shift_here;

        // The basis is rotated by two steps at once, which saves a quarter of the stores. That is done
        // late, and half of a long row in each step, to fill the wait for the step's root.
        if (last - i) % 2 == 1 && i + 1 < last {
            rotate(layout, &mut basis[(i + 1) * stride..], 0..middle, waiting);
            begun = waiting;
        } else if middle < span && i + 2 < last {
            rotate(layout, &mut basis[(i + 2) * stride..], middle..span, begun);
        }
        waiting = [Rotation::new(cos, sin), waiting[0]];
    }
    if last.is_multiple_of(2) {
        rotate(layout, basis, 0..span, waiting);
    } else {
        if middle < span && last > 1 {
            rotate(layout, &mut basis[stride..], middle..span, begun);
        }
        rotate(layout, basis, 0..span, [waiting[0]]);
    }
    (sin * pivot).store_slice(&mut off_diagonal[..lanes]);
    (cos * pivot + shift_below).store_slice(&mut diagonal[..lanes]);
}

/// A plane rotation in three products: with t = s (a + b), it gives (c + s) a - t and (c - s) b + t.
/// The identity changes no bit.
#[derive(Clone, Copy)]
struct Rotation<V> {
    sin: V,
    sum: V,
    difference: V,
}

impl<V: Copy + Add<Output = V> + Sub<Output = V>> Rotation<V> {
    #[inline(always)]
    fn new(cos: V, sin: V) -> Self {
        Self { sin, sum: cos + sin, difference: cos - sin }
    }
}

/// Applies each of the `rotations` to its own one of the `rows` and the next, the last first.
#[inline(always)]
fn rotate<S: Simd, const WIDE: bool, const COUNT: usize>(
    layout: Interleaved<S, WIDE>,
    rows: &mut [f32],
    columns: Range<usize>,
    rotations: [Rotation<S::f32s>; COUNT],
) {
    let lanes = S::f32s::LEN;
    let (first, rest) = rows.split_at_mut(layout.stride());
    let (second, third) = rest.split_at_mut(layout.stride());
    let [first, second] = [first, second].map(|row| row[columns.clone()].chunks_exact_mut(lanes));
    if COUNT == 1 {
        for (first, second) in first.zip(second) {
            turn(layout, rotations[0], first, layout.load(second, 0), second).store_slice(first);
        }
        return;
    }
    for ((first, second), third) in first.zip(second).zip(third[columns].chunks_exact_mut(lanes)) {
        let middle = turn(layout, rotations[COUNT - 1], second, layout.load(third, 0), third);
        turn(layout, rotations[0], first, middle, second).store_slice(first);
    }
}

/// Rotates the vectors `above` and `below`. Stores the second as `lower`, and returns the first.
#[inline(always)]
fn turn<S: Simd, const WIDE: bool>(
    layout: Interleaved<S, WIDE>,
    rotation: Rotation<S::f32s>,
    above: &[f32],
    below: S::f32s,
    lower: &mut [f32],
) -> S::f32s {
    let above = layout.load(above, 0);
    let shared = (above + below) * rotation.sin;
    below.mul_add(rotation.difference, shared).store_slice(lower);
    above.mul_sub(rotation.sum, shared)
}
