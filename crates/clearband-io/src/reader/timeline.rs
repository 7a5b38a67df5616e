//! Gaps between the timestamps of packets. All values are in samples per channel.

/// Live recordings have wall-clock timestamps, whose jitter is not a gap. This is also the default
/// of ffmpeg's `min_hard_comp`.
const JITTER_TOLERANCE_SECONDS: f64 = 0.1;

/// The default has no tolerance, for timestamps that count samples exactly.
#[derive(Default)]
pub(super) struct Timeline {
    expected_timestamp: Option<i64>,
    tolerance: u64,
}

impl Timeline {
    pub(super) fn with_jitter_tolerance(sample_rate: u32) -> Self {
        let tolerance = (f64::from(sample_rate) * JITTER_TOLERANCE_SECONDS) as u64;
        Self { expected_timestamp: None, tolerance }
    }

    /// Returns the gap before `sample_count` samples that start at `timestamp`, beyond the `lost`
    /// samples that are already known. Smaller gaps accumulate until they exceed the tolerance.
    pub(super) fn measure_gap(&mut self, lost: u64, timestamp: i64, sample_count: u64) -> u64 {
        let expected =
            self.expected_timestamp.map_or(timestamp, |end| end.saturating_add_unsigned(lost));
        let lag = timestamp.saturating_sub(expected).max(0) as u64;
        let gap = if lag > self.tolerance { lag } else { 0 };
        self.expected_timestamp = Some(expected.saturating_add_unsigned(gap + sample_count));
        gap
    }
}
