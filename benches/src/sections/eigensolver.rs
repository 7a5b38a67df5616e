//! The Toeplitz eigensolver, beside two general ones.

use anyhow::Result;
use clearband::klt::ToeplitzEigen;
use clearband_fixtures::RATE;

use crate::Comparison;
use crate::audio::noisy_speech;
use crate::eigensolvers::{covariances, faer, nalgebra, toeplitz};

const MATRICES: usize = 30 * ToeplitzEigen::BATCH;

pub(super) fn comparisons() -> Result<Vec<Comparison>> {
    [20, 32, 64].into_iter().map(at_order).collect()
}

fn at_order(order: usize) -> Result<Comparison> {
    let rows = &covariances(&noisy_speech(2, RATE), order)?[..MATRICES];
    let workloads = vec![
        toeplitz("batched", rows, ToeplitzEigen::BATCH)?,
        toeplitz("one matrix", rows, 1)?,
        nalgebra(rows),
        faer(rows),
    ];
    let title = format!("The eigensolver at K = {order}");
    Ok(Comparison { title, unit: "matrix", units_per_pass: MATRICES, workloads })
}
