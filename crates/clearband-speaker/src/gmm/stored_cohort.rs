//! A background's cohort as its file holds it.

use clearband_core::model_file::{self, Reader, Writer};
use clearband_core::{Result, check_range};

use super::cohort::CohortStatistics;
use super::projection::SupervectorProjector;
use crate::analysis::channel::BANDS;

pub(crate) const COHORT_SIZES: std::ops::RangeInclusive<usize> = 8..=320;
/// The regression of format version 1, which the cohort's statistics replace.
const OFFSET_NAMES: [&str; 2] = ["speaker_offsets", "test_offsets"];
const OFFSET_RANK: usize = 32;

#[derive(Clone, Debug)]
pub(crate) enum StoredCohort {
    /// Version 1: the training speakers' directions, each as bytes and a scale. Any offsets are not
    /// used in scoring, but are kept, so that saving the file again loses nothing.
    Speakers { codes: Vec<i8>, scales: Vec<f32>, offsets: Option<[Vec<f32>; 2]> },
    /// Version 2.
    Statistics(CohortStatistics),
}

impl StoredCohort {
    pub(crate) fn quantize_speakers(directions: &[Vec<f32>]) -> Self {
        let (mut codes, mut scales) = (Vec::new(), Vec::new());
        for direction in directions {
            let scale =
                direction.iter().fold(f32::MIN_POSITIVE, |peak, x| x.abs().max(peak)) / 127.0;
            codes.extend(direction.iter().map(|x| (x / scale + 0.5_f32.copysign(*x)) as i8));
            scales.push(scale);
        }
        Self::Speakers { codes, scales, offsets: None }
    }

    pub(crate) fn compute_statistics(
        &self,
        projector: &SupervectorProjector,
    ) -> Result<CohortStatistics> {
        match self {
            Self::Statistics(statistics) => Ok(statistics.clone()),
            Self::Speakers { codes, scales, .. } => {
                // The projection scales each to a length of 1, so its own scale does not matter.
                let speakers = codes.chunks(codes.len() / scales.len()).map(|codes| {
                    projector.project_speaker(&Vec::from_iter(codes.iter().copied().map(f32::from)))
                });
                CohortStatistics::estimate(&Vec::from_iter(speakers), &[])
            }
        }
    }

    /// Whether it is what training the Gaussians gave, so that the checksum is the identity.
    pub(crate) fn is_as_trained(&self) -> bool {
        matches!(self, Self::Speakers { offsets: None, .. })
    }

    /// The oldest format version that holds it.
    pub(crate) fn version(&self) -> u32 {
        1 + u32::from(matches!(self, Self::Statistics(_)))
    }

    pub(crate) fn write(&self, file: &mut Writer, channel: &str) {
        match self {
            Self::Statistics(statistics) => statistics.write(file, channel),
            Self::Speakers { codes, scales, offsets } => {
                let size = codes.len() / scales.len();
                file.floats(&format!("{channel}.cohort_scales"), &[scales.len()], scales);
                file.integers(
                    &format!("{channel}.cohort"),
                    &[scales.len(), size / BANDS, BANDS],
                    codes,
                );
                for (name, values) in OFFSET_NAMES.iter().zip(offsets.iter().flatten()) {
                    file.floats(&format!("{channel}.{name}"), &[size + 1, OFFSET_RANK], values);
                }
            }
        }
    }

    /// For supervectors of `size` values.
    pub(crate) fn read(
        file: &Reader<'_>,
        channel: &str,
        size: usize,
    ) -> Result<Self, model_file::Error> {
        if file.version()? > 1 {
            return Ok(Self::Statistics(CohortStatistics::read(file, channel, size)?));
        }
        let format_name = |part: &str| format!("{channel}.{part}");
        let count = file.size(&format_name("cohort"), 0)?;
        check_range("the size of the cohort", count, COHORT_SIZES)?;
        let names = OFFSET_NAMES.map(format_name);
        let has_offsets = names.iter().any(|name| file.size(name, 0).is_ok());
        let [speaker, test] = names.map(|name| file.floats(&name, &[size + 1, OFFSET_RANK]));
        Ok(Self::Speakers {
            codes: file.integers(&format_name("cohort"), &[count, size / BANDS, BANDS])?,
            scales: file.floats(&format_name("cohort_scales"), &[count])?,
            offsets: if has_offsets { Some([speaker?, test?]) } else { None },
        })
    }
}
