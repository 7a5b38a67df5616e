//! Recent sources. Generating one costs more than training on it, so each is used in several
//! mixtures before it is evicted.

use std::collections::VecDeque;

use clearband_core::Random;

use crate::source::SOURCE_LEN;
use crate::{Source, SourceKind, mean_square};

/// The latest [`Source`]s of each kind.
#[derive(Debug)]
pub struct SourceCache([VecDeque<Source>; 8]);

impl SourceCache {
    /// The number of sources of each kind that are kept.
    pub const CAPACITY: usize = 96;
    /// The kinds to generate for every 16 mixtures, in proportion to their use.
    pub const REFILL_KINDS: [SourceKind; 10] = {
        use SourceKind::*;
        [Speech, Speech, Speech, Vocal, Breath, Coloured, Impacts, Tones, Babble, Recorded]
    };

    /// A cache of `sources`, oldest first.
    ///
    /// # Panics
    /// If one of the [`REFILL_KINDS`](Self::REFILL_KINDS) is missing.
    #[must_use]
    pub fn new(sources: Vec<Source>) -> Self {
        let mut cache = Self(Default::default());
        cache.insert(sources);
        assert!(cache.0.iter().all(|queue| !queue.is_empty()), "a kind of source is missing");
        cache
    }

    /// Adds `sources`, and evicts the oldest beyond the capacity.
    pub fn insert(&mut self, sources: Vec<Source>) {
        for source in sources {
            let queue = &mut self.0[source.kind as usize];
            queue.truncate(Self::CAPACITY - 1);
            queue.push_front(source);
        }
    }

    /// A random excerpt of `len` samples, scaled so that its two parts have a total power of 1.
    pub(crate) fn draw(&self, kind: SourceKind, random: &mut Random, len: usize) -> Source {
        let queue = &self.0[kind as usize];
        let (source, start) = (&queue[random.below(queue.len())], random.below(SOURCE_LEN - len));
        let early = &source.samples[start..][..len];
        let late = source.late_reverberation.as_ref().map(|late| &late[start..][..len]);
        let gain = (mean_square(early) + late.map_or(0.0, mean_square)).sqrt().recip();
        let scale = |samples: &[f32]| Vec::from_iter(samples.iter().map(|sample| gain * sample));
        Source { kind, samples: scale(early), late_reverberation: late.map(scale) }
    }
}
