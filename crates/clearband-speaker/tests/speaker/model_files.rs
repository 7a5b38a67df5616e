use clearband_core::model_file::{Error, MAX_BYTES};
use clearband_fixtures::{RATE, resample, voices};
use clearband_speaker::{Background, EmbeddingModel, SpeakerModel, Verifier};

use crate::{clip, small_background, speakers};

// Users hold files like these, so they are never remade. `data/README.md` says what they are.
const BACKGROUND: &[u8] = include_bytes!("data/version-1.background");
const SPEAKER: &[u8] = include_bytes!("data/version-1.speaker");
const OFFSETS_BACKGROUND: &[u8] = include_bytes!("data/0.2.0-offsets.background");
const OFFSETS_SPEAKER: &[u8] = include_bytes!("data/0.2.0-offsets.speaker");
pub(crate) const EMBEDDED_SPEAKER: &[u8] = include_bytes!("data/0.2.0-embedded.speaker");
const RELEASED_SCORES: &str = include_str!("data/0.2.0-scores.txt");

/// The error for the speaker's file with some text of its header replaced.
fn with_header(old: &str, new: &str) -> Error {
    let (len, rest) = SPEAKER.split_first_chunk().unwrap();
    let (header, data) = rest.split_at(u64::from_le_bytes(*len) as usize);
    let header = str::from_utf8(header).unwrap().replace(old, new);
    let file = [&(header.len() as u64).to_le_bytes(), header.as_bytes(), data].concat();
    SpeakerModel::from_bytes(&file).unwrap_err()
}

#[test]
fn version_1_files_open_whole() {
    for file in [BACKGROUND, OFFSETS_BACKGROUND] {
        assert!(Background::from_bytes(file).unwrap().to_bytes() == file);
    }
    for file in [SPEAKER, OFFSETS_SPEAKER, EMBEDDED_SPEAKER] {
        assert!(SpeakerModel::from_bytes(file).unwrap().to_bytes() == file);
    }
}

#[test]
fn files_of_0_2_0_give_the_decisions_that_they_gave_then() {
    const RELEASED_THRESHOLD: f32 = 3.61;
    let own = Verifier::new(Background::from_bytes(OFFSETS_BACKGROUND).unwrap());
    let cases = [(Verifier::default(), EMBEDDED_SPEAKER), (own, OFFSETS_SPEAKER)];
    let mut released_scores = RELEASED_SCORES.lines().map(|line| line.parse::<f32>().unwrap());
    for (verifier, file) in cases {
        let speaker = SpeakerModel::from_bytes(file).unwrap();
        for voice in &voices()[..3] {
            let verdict = verifier.verify(&speaker, &voice.clips[7..].concat(), RATE).unwrap();
            let released = released_scores.next().unwrap();
            let case = format!("{}: {verdict:?}, was {released}", voice.name);
            assert_eq!(verdict.is_accept(), released >= RELEASED_THRESHOLD, "{case}");
        }
    }
}

#[test]
fn version_1_files_tell_their_speaker_from_another() {
    let verifier = Verifier::new(Background::from_bytes(BACKGROUND).unwrap());
    let speaker = SpeakerModel::from_bytes(SPEAKER).unwrap();
    let scores = [(0, RATE), (1, RATE), (0, 8_000), (1, 8_000)].map(|(voice, rate)| {
        let samples = resample(&voices()[voice].clips[9], RATE, rate);
        verifier.verify(&speaker, &samples, rate).unwrap().score().unwrap()
    });
    assert!(scores[0] > scores[1] + 0.7 && scores[2] > scores[3] + 0.7, "{scores:?}");
}

#[test]
fn new_models_come_back_as_they_were_written() {
    let (background, speaker) = (small_background(0), &speakers()[0]);
    assert_eq!(Background::from_bytes(&background.to_bytes()).unwrap(), background);
    assert_eq!(&SpeakerModel::from_bytes(&speaker.to_bytes()).unwrap(), speaker);
    let embedding = EmbeddingModel::default();
    assert_eq!(EmbeddingModel::from_bytes(&embedding.to_bytes()).unwrap(), embedding);
}

#[test]
fn a_file_cut_anywhere_is_truncated() {
    for len in 0..SPEAKER.len() {
        assert_eq!(SpeakerModel::from_bytes(&SPEAKER[..len]), Err(Error::Truncated), "{len}");
    }
    assert_eq!(Background::from_bytes(&BACKGROUND[..BACKGROUND.len() - 1]), Err(Error::Truncated));
}

#[test]
fn other_files_are_foreign() {
    let empty_safetensors = b"\x02\0\0\0\0\0\0\0{}";
    for file in [&b"RIFF\x24\0\0\0WAVEfmt "[..], &[0; 64], &[0xff; 64], empty_safetensors] {
        assert_eq!(SpeakerModel::from_bytes(file), Err(Error::Foreign));
    }
    assert_eq!(with_header("clearband", "other"), Error::Foreign);
}

#[test]
fn a_newer_file_says_its_version() {
    assert_eq!(with_header(r#""version":"1""#, r#""version":"3""#), Error::Newer { received: 3 });
}

#[test]
fn another_kind_or_front_end_is_named() {
    assert!(matches!(Background::from_bytes(SPEAKER), Err(Error::Mismatch { name: "kind", .. })));
    assert!(matches!(with_header("32 ms", "25 ms"), Error::Mismatch { name: "front_end", .. }));
}

#[test]
fn a_speaker_of_another_background_is_refused() {
    let speaker = SpeakerModel::from_bytes(SPEAKER).unwrap();
    let enrolled = Background::from_bytes(BACKGROUND).unwrap().identity();
    let in_use = Background::default().identity();
    let outcome = Verifier::default().verify(&speaker, clip(), RATE);
    assert_eq!(outcome, Err(clearband_core::Error::WrongBackground { enrolled, in_use }));
}

#[test]
fn no_flipped_bit_gives_another_usable_speaker() {
    let verifier = Verifier::new(Background::from_bytes(BACKGROUND).unwrap());
    let original = SpeakerModel::from_bytes(SPEAKER).unwrap();
    for bit in 0..8 * SPEAKER.len() {
        let mut file = SPEAKER.to_vec();
        file[bit / 8] ^= 1 << (bit % 8);
        let usable = SpeakerModel::from_bytes(&file).ok().filter(|s| verifier.check(s).is_ok());
        assert!(usable.is_none_or(|speaker| speaker == original), "bit {bit}");
    }
}

#[test]
fn shapes_that_the_data_does_not_fill_are_refused() {
    assert!(matches!(with_header("[2,32]", "[32,2]"), Error::Damaged { .. }));
    assert!(matches!(with_header("[2,32]", "[4000000000,32]"), Error::Damaged { .. }));
}

#[test]
fn a_file_over_the_limit_is_refused() {
    let received = MAX_BYTES + 1;
    assert_eq!(Background::from_bytes(&vec![0; received]), Err(Error::TooLarge { received }));
}
