//! Every workload under criterion. An iteration is one call: a frame, a stream's chunk or a clip.

use std::time::Duration;

use anyhow::Result;
use clearband_benches::{Measure, SECTIONS};
use criterion::Criterion;

fn main() -> Result<()> {
    clearband_benches::use_one_thread()?;
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    for section in SECTIONS {
        let Measure::Workloads(comparisons) = section.measure else { continue };
        for comparison in comparisons()? {
            let mut group = criterion.benchmark_group(comparison.title);
            for mut workload in comparison.workloads.into_iter().filter(|each| !each.in_python) {
                group.bench_function(workload.name.clone(), |bencher| {
                    bencher.iter(|| workload.call().expect("the workload runs"));
                });
            }
            group.finish();
        }
    }
    criterion.final_summary();
    Ok(())
}
