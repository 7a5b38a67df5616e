//! Any number of spectra in a grid of bounded size.

/// Even, and about twice a panel's width, as up to half of the columns are unused.
const MOST_COLUMNS: usize = 1_280;
const MOST_ROWS: usize = 520;

/// The means of runs of frames and bins. Whenever the grid is full, its columns are merged in pairs.
pub(super) struct Columns {
    bins: usize,
    bins_per_row: usize,
    frames: usize,
    frames_per_column: usize,
    sums: Vec<f32>,
}

impl Columns {
    pub(super) fn new(bins: usize) -> Self {
        let bins_per_row = bins.div_ceil(MOST_ROWS);
        Self { bins, bins_per_row, frames: 0, frames_per_column: 1, sums: Vec::new() }
    }

    pub(super) fn rows(&self) -> usize {
        self.bins.div_ceil(self.bins_per_row)
    }

    /// How many frames have been added.
    pub(super) fn frames(&self) -> usize {
        self.frames
    }

    /// How many frames and bins the grid spans, with its last column and row taken as whole.
    pub(super) fn span(&self) -> (usize, usize) {
        (self.frames.next_multiple_of(self.frames_per_column), self.rows() * self.bins_per_row)
    }

    pub(super) fn add<T: Copy + Into<f32>>(&mut self, frame: &[T]) {
        if self.frames == MOST_COLUMNS * self.frames_per_column {
            self.merge_pairs();
        }
        let start = self.frames / self.frames_per_column * self.rows();
        self.sums.resize(start + self.rows(), 0.0);
        for (sum, bins) in self.sums[start..].iter_mut().zip(frame.chunks(self.bins_per_row)) {
            *sum += bins.iter().map(|&bin| bin.into()).sum::<f32>() / bins.len() as f32;
        }
        self.frames += 1;
    }

    /// Column by column, each from the lowest frequency up.
    pub(super) fn means(&self) -> impl Iterator<Item = f32> {
        self.sums.chunks(self.rows()).enumerate().flat_map(|(column, sums)| {
            let frames = self.frames_per_column.min(self.frames - column * self.frames_per_column);
            sums.iter().map(move |sum| sum / frames as f32)
        })
    }

    fn merge_pairs(&mut self) {
        let rows = self.rows();
        let pairs = self.sums.chunks(2 * rows).flat_map(|pair| pair.iter().zip(&pair[rows..]));
        self.sums = pairs.map(|(left, right)| left + right).collect();
        self.frames_per_column *= 2;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_is_pooled_into_means_up_to_its_last_frame() {
        let mut columns = Columns::new(2);
        let frames = 2 * MOST_COLUMNS + 5;
        (0..frames).for_each(|frame| columns.add(&[frame as f32, 7.0]));
        let whole = (0..frames / 4).flat_map(|column| [4.0 * column as f32 + 1.5, 7.0]);
        assert!(columns.means().eq(whole.chain([(frames - 1) as f32, 7.0])));
        assert_eq!(columns.span(), (frames + 3, 2));
    }

    #[test]
    fn a_wide_mask_is_pooled_into_shares() {
        let mut columns = Columns::new(MOST_ROWS + 1);
        columns.add(&[true, false].repeat(MOST_ROWS)[..=MOST_ROWS]);
        assert!(columns.means().eq([0.5; MOST_ROWS / 2].into_iter().chain([1.0])));
    }
}
