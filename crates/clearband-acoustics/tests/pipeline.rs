//! Shared conditions and training mixtures.

use clearband_acoustics::*;

const BANDWIDTHS: [(Bandwidth, u32); 2] =
    [(Bandwidth::WideBand, 16_000), (Bandwidth::Telephone, 8_000)];

fn simulate_impulse(
    bandwidth: Bandwidth,
    selection: StageSelection,
    seed: u64,
) -> (Vec<Vec<f32>>, u32) {
    let mut impulse = vec![0.0; 4_096];
    impulse[1_000] = 1.0;
    let voices = [Simulator::new(Random::new(0)).held_vowel(RATE)];
    let (mut recordings, processors) = (vec![impulse; 2], AugmentationProcessors::default());
    let rate = simulate_condition(&mut recordings, bandwidth, selection, &voices, processors, seed);
    (recordings, rate.unwrap())
}

#[test]
fn a_condition_is_deterministic_and_returns_its_sample_rate() {
    for (seed, (bandwidth, expected_rate)) in (0..8).zip(BANDWIDTHS.into_iter().cycle()) {
        let [first, second] =
            [(); 2].map(|()| simulate_impulse(bandwidth, StageSelection::Independent, seed));
        assert!(first == second && first.1 == expected_rate);
        for samples in first.0 {
            assert_eq!(samples.len(), 4_096 * expected_rate as usize / RATE);
            assert!(samples.iter().all(|x| x.is_finite()) && mean_square(&samples) > 1e-12);
        }
    }
}

#[test]
fn recordings_share_filters_but_not_room_positions_or_noise_excerpts() {
    let identical_count = (0..40)
        .map(|seed| simulate_impulse(Bandwidth::WideBand, StageSelection::Single, seed).0)
        .filter(|recordings| recordings[0] == recordings[1])
        .count();
    // Six of the ten choices are deterministic.
    assert!((17..=31).contains(&identical_count), "{identical_count} of 40");
}

#[test]
fn a_processors_error_is_returned() {
    let fail = |_: &mut [f32]| clearband_core::check_range("the bit rate", 0.0_f32, 1.0..=2.0);
    let processors = AugmentationProcessors { denoisers: &[], codecs: &[&fail] };
    let has_failed = |seed| {
        let (recordings, voices) = (&mut [vec![0.5; 1_000]], [[0.0; 0]; 0]);
        let (bandwidth, selection) = (Bandwidth::Telephone, StageSelection::Single);
        simulate_condition(recordings, bandwidth, selection, &voices, processors, seed).is_err()
    };
    assert!((0..20).any(has_failed));
}

fn generate_speech() -> Vec<Vec<f32>> {
    vec![Simulator::new(Random::new(0)).laughter(12 * RATE), [0.1, -0.1].repeat(RATE)]
}

#[test]
fn mixtures_are_finite_and_range_from_noise_alone_to_a_clean_voice() {
    let simulator = &mut Simulator::new(Random::new(1));
    let room = ImpulseResponse::generate(&mut Random::new(2), Room::draw(&mut Random::new(3)));
    let clips = vec![simulator.white_noise(RATE), vec![1.0, -1.0]];
    let audio = TrainingAudio {
        speech: generate_speech(),
        singing: clips.clone(),
        laughter: clips.clone(),
        breathing: clips.clone(),
        noise: clips.clone(),
        music: clips,
        impulse_responses: vec![room.samples().to_vec()],
    };
    let corpus = Corpus::new(audio).unwrap();
    let sources = SourceCache::REFILL_KINDS.repeat(8).into_iter();
    let cache = SourceCache::new(
        sources.map(|kind| Source::generate(kind, &corpus, Split::Training, simulator)).collect(),
    );
    let snrs_db = Vec::from_iter((0..200).map(|_| {
        let TrainingMixture { target, interference, .. } =
            TrainingMixture::draw(&cache, 0.3, simulator);
        assert_eq!(target.len(), interference.len());
        assert!(target.iter().chain(&interference).all(|sample| sample.is_finite()));
        10.0 * (mean_square(&target) / mean_square(&interference)).log10()
    }));
    for (range_db, min_count) in [(f32::MIN..-100.0, 10), (-5.0..20.0, 80), (30.0..100.0, 10)] {
        let count = snrs_db.iter().filter(|snr_db| range_db.contains(*snr_db)).count();
        assert!(count >= min_count, "{count} mixtures have an SNR in {range_db:?}");
    }
}

#[test]
fn silent_recordings_are_refused_by_name() {
    let audio = TrainingAudio { speech: generate_speech(), ..TrainingAudio::default() };
    let invalid = vec![vec![0.0; RATE], vec![f32::NAN; RATE], Vec::new()];
    for (audio, expected) in [
        (TrainingAudio { music: invalid.clone(), ..audio.clone() }, "music"),
        (TrainingAudio { impulse_responses: invalid, ..audio }, "impulse responses"),
    ] {
        let message = Corpus::new(audio).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
