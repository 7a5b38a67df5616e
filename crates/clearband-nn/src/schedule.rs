//! The learning rate over a run.

/// A linear warm-up, a plateau, and a linear decay to 0. Because of the plateau, a run that resumes
/// before its decay may change its length.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Schedule {
    /// The fraction of the steps over which the rate rises.
    pub warmup_fraction: f32,
    /// The fraction of the steps over which it falls.
    pub decay_fraction: f32,
}

impl Schedule {
    /// The factor, from 0 to 1, of the peak learning rate at `step`, counted from 0.
    #[must_use]
    pub fn compute_factor(&self, step: usize, step_count: usize) -> f32 {
        let progress = (step as f32 + 0.5) / step_count as f32;
        let factor = (progress / self.warmup_fraction).min((1.0 - progress) / self.decay_fraction);
        factor.clamp(0.0, 1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_factor_rises_holds_and_falls() {
        let schedule = Schedule { warmup_fraction: 0.25, decay_fraction: 0.5 };
        let factors = [0, 1, 2, 3, 4, 7, 8].map(|step| schedule.compute_factor(step, 8));
        assert_eq!(factors, [0.25, 0.75, 1.0, 1.0, 0.875, 0.125, 0.0]);
    }
}
