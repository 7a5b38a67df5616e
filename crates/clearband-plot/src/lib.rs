#![doc = include_str!("../README.md")]

mod axes;
mod chart;
mod error;
mod figure;
mod heat_map;
mod panel;
mod raster;

pub use chart::Series;
pub use error::{Error, Result};
pub use figure::{Figure, Format};
pub use heat_map::HeatMap;
pub use panel::Panel;
