//! The denoisers' and the verifiers' quality on real speech. These tests are ignored, as the audio is not
//! bundled. `docs/benchmarks.md` describes the folder that they need:
//!
//! ```sh
//! CLEARBAND_CORPUS=FOLDER cargo test -p clearband --features io --test corpus -- --ignored
//! ```

mod denoising;
#[path = "../../../clearband-speaker/tests/speaker/equipment.rs"]
mod equipment;
mod experiment;
mod folders;
mod mixtures;
mod shared;
mod stereo;
mod sudden;

use std::sync::LazyLock;

use clearband::speaker::paper::System;
use clearband::speaker::{Channel, Verifier};

use self::experiment::{Experiment, NOISY_DB};

static WIDEBAND: LazyLock<Experiment> = LazyLock::new(|| Experiment::run(Channel::Wideband, 0.0));
static TELEPHONE: LazyLock<Experiment> = LazyLock::new(|| Experiment::run(Channel::Telephone, 0.0));

#[track_caller]
fn assert_at_most(what: &str, rate: f32, limit: f32) {
    println!("{what}: {:.2}%", 100.0 * rate);
    assert!(rate <= limit, "{what}: {rate} is over {limit}");
}

#[test]
#[ignore = "needs CLEARBAND_CORPUS"]
fn wide_band_speech_keeps_its_error_rates() {
    assert_at_most("wide-band, clean", WIDEBAND.equal_error_rate(None), 0.025);
    assert_at_most("wide-band, noisy", WIDEBAND.noisy_mean(), 0.06);
}

#[test]
#[ignore = "needs CLEARBAND_CORPUS"]
fn telephone_speech_keeps_its_error_rate() {
    assert_at_most("telephone, noisy", TELEPHONE.noisy_mean(), 0.11);
}

#[test]
#[ignore = "needs CLEARBAND_CORPUS"]
fn a_tilt_of_6_db_costs_little() {
    for (channel, level) in [(Channel::Wideband, &WIDEBAND), (Channel::Telephone, &TELEPHONE)] {
        let cost = Experiment::run(channel, 6.0).noisy_mean() - level.noisy_mean();
        assert_at_most(&format!("{channel:?}, cost of the tilt"), cost, 0.025);
    }
}

#[test]
#[ignore = "needs CLEARBAND_CORPUS"]
fn the_default_threshold_keeps_its_rates_from_clean_to_0_db() {
    let threshold = Verifier::default().threshold();
    for (name, experiment, most_missed) in
        [("wide-band", &WIDEBAND, 0.25), ("telephone", &TELEPHONE, 0.72)]
    {
        let rates = |snr_db| experiment.trials(|case| case.snr_db == snr_db).error_rates(threshold);
        assert_at_most(&format!("{name}, clean misses"), rates(None).miss_rate, most_missed);
        for snr_db in NOISY_DB.map(Some).into_iter().chain([None]) {
            println!(
                "{name} at {snr_db:?} dB: equal error rate {:.3}, {:?}",
                experiment.equal_error_rate(snr_db),
                rates(snr_db)
            );
            let what = format!("{name}, false accepts at {snr_db:?} dB");
            assert_at_most(&what, rates(snr_db).false_accept_rate, 0.015);
        }
    }
}

#[test]
#[ignore = "needs CLEARBAND_CORPUS"]
fn the_papers_systems_keep_their_error_rates() {
    let [a, b, c, d, e] = std::thread::scope(|scope| {
        let run = |system| scope.spawn(move || Experiment::of_system(system).noisy_mean());
        System::ALL.map(run).map(|thread| thread.join().unwrap())
    });
    assert_at_most("C", c, 0.21);
    assert_at_most("C, against A and B", c, a.min(b) - 0.05);
    // C and D are so close that the draw of the noise decides their order.
    assert_at_most("D", d, 0.21);
    assert_ne!(d, c, "D must not score as C does");
    assert_at_most("E", e, 0.125);
}
