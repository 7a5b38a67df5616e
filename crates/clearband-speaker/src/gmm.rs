//! The missing-feature GMM: the background, and speakers and tests as supervectors against it.

pub(crate) mod background;
pub(crate) mod channel_model;
pub(crate) mod cohort;
pub(crate) mod features;
mod passband;
pub(crate) mod projection;
pub(crate) mod stored_cohort;
pub(crate) mod supervector;
pub(crate) mod ubm;
