use std::fs;

use clearband::io::{self, Reader};
use clearband_fixtures::RATE;

use crate::sandbox::{Sandbox, noisy_speech};

fn sandbox_with(names: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for name in names {
        io::write(sandbox.path(name), &noisy_speech(1), RATE).unwrap();
    }
    sandbox
}

fn is_flac(sandbox: &Sandbox, name: &str) -> bool {
    fs::read(sandbox.path(name)).unwrap().starts_with(b"fLaC")
}

#[test]
fn flac_is_chosen_by_the_name_or_the_option() {
    let sandbox = sandbox_with(&["in.wav"]);
    sandbox.run("denoise in.wav out.wav");
    for (name, options) in [("out.Flac", ""), ("out", " --format flac")] {
        sandbox.run(&format!("denoise in.wav {name}{options}"));
        assert!(is_flac(&sandbox, name) && sandbox.read(name) == sandbox.read("out.wav"));
    }
    sandbox.fails("denoise in.wav out.wav --format flac", "does not fit --format flac");
    sandbox.fails("denoise in.wav - --format flac", "cannot be piped");
    sandbox.write("float.wav", RATE, &[[0.0]]);
    sandbox.fails("denoise float.wav float.flac", "FLAC cannot hold floating-point");
}

#[test]
fn a_folder_becomes_flac_with_its_videos() {
    let sandbox = sandbox_with(&["in/a.wav", "in/a.flac", "in/b.mov"]);
    sandbox.run("denoise in out --format flac");
    assert_eq!(sandbox.list("out"), ["a.flac", "a.wav.flac", "b.flac"]);
    assert!(is_flac(&sandbox, "out/b.flac"));
}

#[test]
fn tags_are_kept() {
    let sandbox = sandbox_with(&["in.wav"]);
    let mut bytes = fs::read(sandbox.path("in.wav")).unwrap();
    bytes.splice(36..36, *b"LIST\x12\0\0\0INFOINAM\x06\0\0\0Scene\0");
    fs::write(sandbox.path("in.wav"), bytes).unwrap();
    for name in ["out.wav", "out.flac"] {
        sandbox.run(&format!("denoise in.wav {name}"));
        assert_eq!(
            Reader::open(sandbox.path(name)).unwrap().metadata().tag("title"),
            Some("Scene")
        );
    }
}

#[test]
fn damage_becomes_silence_and_a_warning_that_says_where() {
    let sandbox = sandbox_with(&["in.flac"]);
    let (mut expected, mut bytes) =
        (sandbox.read("in.flac"), fs::read(sandbox.path("in.flac")).unwrap());
    let middle = bytes.len() / 2;
    bytes[middle] ^= 0xff;
    fs::write(sandbox.path("in.flac"), bytes).unwrap();
    let output = sandbox.command("denoise in.flac out.wav --limit-db 0").output().unwrap();
    assert!(output.status.success());

    let cleaned = sandbox.read("out.wav");
    let frame = cleaned[0].chunks(4_096).position(|frame| frame == [0.0; 4_096]).unwrap();
    expected[0][4_096 * frame..][..4_096].fill(0.0);
    assert!(cleaned == expected);
    let [from, to] = [frame, frame + 1].map(|frame| frame as f64 * 0.256);
    let warning = format!(
        "warning: in.flac: audio is missing or damaged from {from:.3} to {to:.3} s, read as silence\n"
    );
    assert_eq!(String::from_utf8(output.stderr).unwrap(), warning);
}
