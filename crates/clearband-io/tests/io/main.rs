//! Reading, writing, finding and resampling audio.

mod channels;
mod damage;
mod folders;
mod fuzz;
mod mp4;
mod opus;
mod reading;
mod resampling;
mod support;
mod tags;
mod timeline;
mod wav;
mod writing;
