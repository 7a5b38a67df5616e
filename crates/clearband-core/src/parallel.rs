//! Work in threads, if the `rayon` feature is on.

#[cfg(feature = "rayon")]
use rayon::prelude::*;

use crate::Result;

/// Applies `work` to each of the `items`, in threads if there are any, and keeps their order.
///
/// # Errors
/// If `work` fails on any item.
pub fn map<T: Sync, U: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<U> + Send + Sync,
) -> Result<Vec<U>> {
    #[cfg(feature = "rayon")]
    let items = items.par_iter();
    #[cfg(not(feature = "rayon"))]
    let items = items.iter();
    items.map(work).collect()
}
