//! Eigensolvers as workloads, on the covariances of speech. All find the vectors too, in `f32`.

use anyhow::{Result, anyhow};
use clearband::frontend::Stft;
use clearband::klt::{Klt, ToeplitzEigen, TrainingConfig};
use clearband::simd::Aligned;
use clearband_fixtures::RATE;
use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::{Mat, Par};
use nalgebra::{DMatrix, SymmetricEigen};

use crate::Workload;
use crate::workload::Role;

/// The front end of the `klt` method.
pub(crate) fn klt_stft() -> Result<Stft> {
    Ok(Klt::stft(RATE, TrainingConfig::default().frame_seconds)?)
}

/// The first row of the covariance of each whole hop's frame.
pub(crate) fn covariances(audio: &[f32], order: usize) -> Result<Vec<Vec<f32>>> {
    let stft = klt_stft()?;
    let (mut klt, mut rows) = (Klt::new(stft.framing(), order)?, Vec::new());
    stft.for_each_power(audio, |power| {
        let mut row = vec![0.0; order];
        klt.autocorrelation(power, &mut row).map(|()| rows.push(row))
    })?;
    rows.truncate(audio.len() / stft.framing().hop_len());
    Ok(rows)
}

/// Ours, given `batch` matrices a call.
pub(crate) fn toeplitz(name: &str, rows: &[Vec<f32>], batch: usize) -> Result<Workload> {
    let order = rows[0].len();
    let mut solver = ToeplitzEigen::new(order)?;
    let batches = rows.chunks(batch).map(<[_]>::concat).collect();
    let output = (Aligned::zeros(batch * order), Aligned::zeros(batch * order * order));
    Ok(Workload::new(name, batches, output, move |rows: &Vec<f32>, (values, vectors)| {
        solver.solve(rows, &mut values[..rows.len()], &mut vectors[..rows.len() * order])
    }))
}

pub(crate) fn nalgebra(rows: &[Vec<f32>]) -> Workload {
    Workload::returning("nalgebra", rows.to_vec(), |row| {
        let matrix = DMatrix::from_fn(row.len(), row.len(), |i, j| row[i.abs_diff(j)]);
        anyhow::Ok(SymmetricEigen::new(matrix))
    })
    .with_role(Role::Peer)
}

/// On one thread, with its memory allocated once.
pub(crate) fn faer(rows: &[Vec<f32>]) -> Workload {
    let (order, settings) = (rows[0].len(), Default::default());
    let room = self_adjoint_evd_scratch::<f32>(order, ComputeEigenvectors::Yes, Par::Seq, settings);
    let mut scratch = MemBuffer::new(room);
    let matrix = |row: &Vec<f32>| Mat::from_fn(order, order, |i, j| row[i.abs_diff(j)]);
    let (matrices, output) = (
        rows.iter().map(matrix).collect(),
        (Diag::<f32>::zeros(order), Mat::<f32>::zeros(order, order)),
    );
    Workload::new("faer", matrices, output, move |matrix: &Mat<f32>, (values, vectors)| {
        let (values, vectors, stack) =
            (values.as_mut(), Some(vectors.as_mut()), MemStack::new(&mut scratch));
        self_adjoint_evd(matrix.as_ref(), values, vectors, Par::Seq, stack, settings)
            .map_err(|error| anyhow!("faer: {error:?}"))
    })
    .with_role(Role::Peer)
}
