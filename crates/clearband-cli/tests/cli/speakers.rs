//! `enroll`, `verify`, `score` and `train background`.

use std::fs::{self, File};

use clearband::model_file::MAX_BYTES;
use clearband::speaker::{SpeakerModel, Utterance, Verifier};
use clearband_fixtures::{RATE, voices};

use crate::sandbox::{Sandbox, assert_error};

/// Two speakers, each with a folder of clips, a model in `models` and one more clip.
fn enrolled() -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, voice) in ["alice", "bob"].into_iter().zip(voices()) {
        for (i, clip) in voice.clips[..6].iter().enumerate() {
            sandbox.write(&format!("{name}/{i}.wav"), RATE, &[clip]);
        }
        sandbox.write(&format!("{name}.wav"), RATE, &[&voice.clips[9]]);
        sandbox.run(&format!("enroll {name} --output models/{name}.speaker"));
    }
    sandbox.write("silence.wav", RATE, &[[0.0; 48_000]]);
    sandbox
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap()
}

/// The cells of a table with no quoted names, less its header.
fn rows(table: &str) -> Vec<Vec<&str>> {
    let rows = table.strip_prefix("audio\tspeaker\tscore\n").unwrap();
    rows.lines().map(|row| row.split('\t').collect()).collect()
}

#[test]
fn enroll_writes_the_model_that_the_library_makes() {
    let bytes = fs::read(enrolled().path("models/alice.speaker")).unwrap();
    let clips = voices()[0].clips[..6].iter().map(|clip| Utterance::new(clip, RATE).unwrap());
    let expected = Verifier::default().enroll_utterances(&Vec::from_iter(clips)).unwrap();
    assert_eq!(SpeakerModel::from_bytes(&bytes).unwrap(), expected);
}

#[test]
fn verify_tells_its_decision_in_words_and_by_exit_status() {
    let sandbox = enrolled();
    for (file, status, start) in [
        ("alice.wav", 0, "accept: score "),
        ("bob.wav", 1, "reject: score "),
        ("missing.wav", 2, ""),
        ("silence.wav", 3, "no decision: "),
    ] {
        let line = format!("verify models/alice.speaker {file}");
        let output = sandbox.command(&line).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{file}");
        assert!(text(output.stdout).starts_with(start), "{file}");
    }
}

#[test]
fn verify_mixes_channels_down_and_reads_a_pipe() {
    let sandbox = enrolled();
    let clip = &voices()[0].clips[9];
    sandbox.write("right.wav", RATE, &[&vec![0.0; clip.len()], clip]);
    let mut command = sandbox.command("verify models/alice.speaker -");
    let piped = command.stdin(File::open(sandbox.path("right.wav")).unwrap()).output().unwrap();
    assert_eq!(text(piped.stdout), text(sandbox.run("verify models/alice.speaker alice.wav")));
}

#[test]
fn channels_of_opposite_polarity_do_not_cancel() {
    let (sandbox, clip) = (enrolled(), &voices()[0].clips[9]);
    sandbox.write("inverted.wav", RATE, &[clip, &clip.iter().map(|sample| -sample).collect()]);
    let [inverted, mono] = ["inverted", "alice"]
        .map(|name| text(sandbox.run(&format!("verify models/alice.speaker {name}.wav"))));
    assert_eq!(inverted, mono);
}

#[test]
fn the_false_accept_rate_sets_the_threshold() {
    let sandbox = enrolled();
    let line = |rate| format!("verify models/alice.speaker alice.wav --false-accept-rate {rate}");
    let threshold = Verifier::default().with_false_accept_rate(0.2).unwrap().threshold();
    assert!(text(sandbox.run(&line("0.2"))).contains(&format!("threshold {threshold:.2}")));
    for rate in ["0", "-1", "5", "nan"] {
        sandbox.fails(&line(rate), "the false-accept rate must be from 0.001 to 0.5");
    }
}

#[test]
fn a_threshold_of_your_own_decides() {
    let sandbox = enrolled();
    let line = |rest| format!("verify models/alice.speaker {rest}");
    assert!(text(sandbox.run(&line("bob.wav --threshold -50"))).contains("threshold -50.00"));
    let strict = sandbox.command(&line("alice.wav --threshold 50")).output().unwrap();
    assert_eq!(strict.status.code(), Some(1));
    sandbox.fails(&line("alice.wav --threshold nan"), "threshold");
    sandbox.fails(&line("alice.wav --threshold 3 --false-accept-rate 0.1"), "cannot be used with");
}

#[test]
fn verify_says_that_a_folder_is_one() {
    enrolled().fails("verify models/alice.speaker bob", "bob: this is a folder");
}

#[test]
fn score_keeps_the_order_and_leaves_no_decision_empty() {
    let table = text(enrolled().run("score --models models silence.wav bob.wav alice.wav"));
    let rows = rows(&table);
    let files = ["silence.wav", "bob.wav", "alice.wav"];
    let trials = files.map(|file| [[file, "alice"], [file, "bob"]]).concat();
    assert_eq!(Vec::from_iter(rows.iter().map(|row| &row[..2])), trials);
    let threshold = Verifier::default().threshold();
    let accepts = rows.iter().map(|row| row[2].parse().ok().map(|score: f32| score >= threshold));
    assert!(accepts.eq([None, None, Some(false), Some(true), Some(true), Some(false)]));
}

#[test]
fn score_names_a_bad_file_and_goes_on() {
    let sandbox = enrolled();
    let expected = sandbox.run("score --models models alice.wav bob.wav");
    fs::write(sandbox.path("bad.wav"), "not audio").unwrap();
    sandbox.write("slow.wav", 4_000, &[[0.1; 100]]);
    let line = "score --models models alice.wav bad.wav missing.wav slow.wav bob.wav";
    let output = sandbox.command(line).output().unwrap();
    for message in ["bad.wav: ", "missing.wav: ", "slow.wav: ", "3 of 5 files failed"] {
        assert_error(&output, message);
    }
    assert_eq!(output.stdout, expected);

    fs::write(sandbox.path("models/amy.speaker"), "not a model at all").unwrap();
    let output = sandbox.command("score --models models alice.wav bob.wav").output().unwrap();
    assert_error(&output, "amy.speaker: not a clearband model file");
    assert_eq!(output.stdout, expected);
}

#[cfg(unix)]
#[test]
fn odd_names_stay_in_their_cells() {
    let sandbox = enrolled();
    sandbox.run("enroll alice --output odd/a\tb.speaker");
    fs::rename(sandbox.path("silence.wav"), sandbox.path("\"c\"\nd.wav")).unwrap();
    let table = text(sandbox.run("score --models odd \"c\"\nd.wav"));
    assert_eq!(table, "audio\tspeaker\tscore\n\"\"\"c\"\"\nd.wav\"\t\"a\tb\"\t\n");
}

#[test]
fn score_writes_no_name_as_a_spreadsheet_formula() {
    let sandbox = enrolled();
    fs::create_dir(sandbox.path("odd")).unwrap();
    for name in ["+4412", "-a", "=1+1", "@a"] {
        let target = sandbox.path(&format!("odd/{name}.speaker"));
        fs::copy(sandbox.path("models/alice.speaker"), target).unwrap();
    }
    fs::rename(sandbox.path("silence.wav"), sandbox.path("=2.wav")).unwrap();
    let rows = ["+4412", "'-a", "'=1+1", "'@a"].map(|speaker| format!("./=2.wav\t{speaker}\t\n"));
    let table = text(sandbox.run("score --models odd =2.wav"));
    assert_eq!(table, format!("audio\tspeaker\tscore\n{}", rows.concat()));
}

#[test]
fn folders_with_nothing_to_read_are_errors() {
    let sandbox = enrolled();
    sandbox.fails("score --models alice bob", "alice: no .speaker files");
    sandbox.fails("score --models models models", "models: no audio files");
}

#[test]
fn a_failed_enrolment_keeps_the_old_model() {
    let sandbox = enrolled();
    let before = fs::read(sandbox.path("models/bob.speaker")).unwrap();
    sandbox.fails("enroll silence.wav --output models/bob.speaker", "found 0.0 s of speech");
    sandbox.fails("enroll alice missing.wav --output models/bob.speaker", "missing.wav: ");
    assert_eq!(fs::read(sandbox.path("models/bob.speaker")).unwrap(), before);
    assert_eq!(sandbox.list("models"), ["alice.speaker", "bob.speaker"]);
}

#[test]
fn a_model_never_replaces_audio() {
    let sandbox = enrolled();
    for command in ["enroll", "train background"] {
        sandbox.fails(&format!("{command} alice --output alice/0.wav"), "overwrite an input");
        sandbox.fails(&format!("{command} --output alice/0.wav alice/1.wav"), "named as audio");
        sandbox.fails(&format!("{command} alice --output models"), "must be a file");
    }
    assert_eq!(sandbox.read("alice/0.wav"), voices()[0].clips[..1]);
}

#[test]
fn an_oversized_model_is_refused_by_its_stated_size() {
    let sandbox = Sandbox::new();
    let size = 2 * MAX_BYTES as u64;
    File::create(sandbox.path("big.speaker")).unwrap().set_len(size).unwrap();
    sandbox.fails("verify big.speaker a.wav", &format!("big.speaker: the model file has {size}"));
}

#[test]
fn a_trained_background_serves_only_its_own_speakers() {
    let sandbox = enrolled();
    sandbox.run("train background alice bob --components 4 --output own/background");
    let own = |line: &str| format!("{line} --background own/background");
    sandbox.run(&own("enroll alice --output own/alice.speaker"));
    let table = text(sandbox.run(&own("score --models own alice.wav bob.wav")));
    let scores: Vec<f32> = rows(&table).iter().map(|row| row[2].parse().unwrap()).collect();
    assert!(scores[0] > scores[1], "{table}");

    sandbox.fails("verify own/alice.speaker alice.wav", "enrolled against background model");
    sandbox.fails(&own("verify models/bob.speaker bob.wav"), "enrolled against background model");
    sandbox.fails("verify own/background alice.wav", "kind is \"background\"");
    sandbox.fails(&own("enroll alice --output own/background"), "overwrite an input");
    sandbox.fails("train background alice --output small", "at least 64.0 s is needed");
}

#[test]
fn enroll_adds_to_a_speaker_in_place_or_beside_it() {
    let sandbox = enrolled();
    let read = |name| SpeakerModel::from_bytes(&fs::read(sandbox.path(name)).unwrap()).unwrap();
    let (before, clip) =
        (read("models/alice.speaker"), Utterance::new(&voices()[0].clips[9], RATE).unwrap());
    let expected = Verifier::default().add_to(&before, &[clip]).unwrap();
    sandbox.run("enroll alice.wav --add-to models/alice.speaker --output more.speaker");
    sandbox.fails("enroll silence.wav --add-to models/alice.speaker", "found 0.0 s of speech");
    assert!(read("more.speaker") == expected && read("models/alice.speaker") == before);
    sandbox.run("enroll alice.wav --add-to models/alice.speaker");
    assert!(read("models/alice.speaker") == expected);
    sandbox.fails("enroll alice.wav --add-to nobody.speaker", "nobody.speaker");
    sandbox.fails("enroll alice.wav", "--output");
}

#[test]
fn enroll_adds_another_persons_speech_only_by_force_and_prints_the_seconds() {
    let sandbox = enrolled();
    let before = fs::read(sandbox.path("models/alice.speaker")).unwrap();
    sandbox.fails("enroll bob --add-to models/alice.speaker", "does not verify as this speaker's");
    assert_eq!(fs::read(sandbox.path("models/alice.speaker")).unwrap(), before);
    let seconds = Utterance::new(&voices()[1].clips[9], RATE).unwrap().speech_seconds();
    let output = text(sandbox.run("enroll bob.wav --add-to models/alice.speaker --force"));
    assert_eq!(output, format!("added {seconds:.1} s of speech\n"));
    assert_ne!(fs::read(sandbox.path("models/alice.speaker")).unwrap(), before);
}

#[test]
fn concurrent_additions_to_one_speaker_are_all_kept() {
    let sandbox = enrolled();
    fs::copy(sandbox.path("models/alice.speaker"), sandbox.path("serial.speaker")).unwrap();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| sandbox.run("enroll alice.wav --add-to models/alice.speaker"));
        }
    });
    (0..4).for_each(|_| _ = sandbox.run("enroll alice.wav --add-to serial.speaker"));
    let [concurrent, serial] = ["models/alice.speaker", "serial.speaker"]
        .map(|name| fs::read(sandbox.path(name)).unwrap());
    assert!(concurrent == serial);
}

#[test]
fn an_adapted_embedding_is_checkpointed_and_serves_only_its_own_speakers() {
    let sandbox = enrolled();
    let line =
        "train embedding alice bob --adapt --steps 1 --checkpoint state --output own.embedding";
    let [first, resumed] = [(); 2].map(|()| {
        let output = sandbox.command(line).output().unwrap();
        assert!(output.status.success());
        (
            text(output.stderr).contains("step 1 of 1"),
            fs::read(sandbox.path("own.embedding")).unwrap(),
        )
    });
    assert!(first.0 && !resumed.0 && first.1 == resumed.1);
    sandbox.fails(&format!("{line} --seed 7"), "cannot resume from it: the model file's seed");
    sandbox.run("enroll alice --output own.speaker --embedder own.embedding");
    sandbox.run("verify own.speaker alice.wav --embedder own.embedding");
    sandbox.fails("verify own.speaker alice.wav", "enrolled with embedding model");
    sandbox.fails(
        "train embedding alice.wav bob --output other",
        "expected a directory for each speaker",
    );
}

#[test]
fn enroll_takes_more_speech_than_it_holds_at_once() {
    let sandbox = enrolled();
    sandbox.run(&format!("enroll {}--output much.speaker", "alice ".repeat(30)));
    assert!(text(sandbox.run("verify much.speaker alice.wav")).starts_with("accept"));
}

#[test]
fn identify_names_a_speaker_or_nobody_and_needs_every_model() {
    let sandbox = enrolled();
    sandbox.write("cori.wav", RATE, &[&voices()[2].clips[9]]);
    for (file, status, start) in [
        ("bob.wav", 0, "speaker bob: score "),
        ("cori.wav", 1, "nobody: best score "),
        ("silence.wav", 3, "no decision: "),
    ] {
        let output = sandbox.command(&format!("identify --models models {file}")).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{file}");
        assert!(text(output.stdout).starts_with(start), "{file}");
    }
    fs::write(sandbox.path("models/amy.speaker"), "not a model at all").unwrap();
    sandbox.fails("identify --models models bob.wav", "amy.speaker: not a clearband model file");
}
