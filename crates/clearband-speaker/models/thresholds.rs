// Written by the `calibrate` example: see docs/embedded-models.md.

const DEFAULT_THRESHOLD: f32 = 4.0;
/// A threshold accepts this fraction of its nominal rate of the calibration's trials.
const RATE_FRACTION: f32 = 0.167;
/// The width of the tail of impostors' scores.
const TAIL_WIDTH: f32 = 1.82;
/// The weight of the embedding's cosine beside the GMM's score.
pub(super) const EMBEDDING_WEIGHT: f32 = 17.83;
/// Fused, then GMM alone; by channel; by the test's length.
#[allow(clippy::approx_constant)]
pub(super) const SCALES: [[[f32; 3]; 2]; 2] = [
    [[0.255, 0.203, 0.174], [0.245, 0.184, 0.152]],
    [[0.683, 0.514, 0.440], [0.680, 0.507, 0.418]],
];
/// What a session adds to the threshold.
const SESSION_MARGIN: f32 = 0.35;
