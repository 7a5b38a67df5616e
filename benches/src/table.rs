//! Tables of figures.

use std::fmt;

/// Named rows and columns of figures. It displays as Markdown, to three digits.
#[derive(Debug)]
pub struct Table {
    title: String,
    rows: Vec<String>,
    columns: Vec<(String, Vec<f64>)>,
}

impl Table {
    pub(crate) fn new(title: &str, rows: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let rows = rows.into_iter().map(Into::into).collect();
        Self { title: title.into(), rows, columns: Vec::new() }
    }

    /// A table from the `figures` of each row.
    pub(crate) fn of_rows(
        title: &str,
        rows: impl IntoIterator<Item = impl Into<String>>,
        headings: &[&str],
        figures: &[Vec<f64>],
    ) -> Self {
        let mut table = Self::new(title, rows);
        for (column, &heading) in headings.iter().enumerate() {
            table.column(heading, figures.iter().map(|row| row[column]));
        }
        table
    }

    /// Adds a column, with a figure for each row.
    pub(crate) fn column(
        &mut self,
        heading: impl Into<String>,
        figures: impl Iterator<Item = f64>,
    ) {
        self.columns.push((heading.into(), figures.collect()));
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "### {}\n\n| |", self.title)?;
        for (heading, _) in &self.columns {
            write!(out, " {heading} |")?;
        }
        writeln!(out, "\n|---|{}", "--:|".repeat(self.columns.len()))?;
        for (row, name) in self.rows.iter().enumerate() {
            write!(out, "| {name} |")?;
            for (_, figures) in &self.columns {
                let figure = figures[row];
                let decimals = (2.0 - figure.log10().floor()).clamp(0.0, 4.0) as usize;
                write!(out, " {figure:.decimals$} |")?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}
