use std::fs;

use clearband_fixtures::{RATE, white_noise};

use crate::sandbox::Sandbox;

/// Each file is as long as its place in `names`, which tells the results apart.
fn sandbox_with(names: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (index, name) in names.iter().enumerate() {
        sandbox.write(name, RATE, &[white_noise(index + 1, 0)]);
    }
    sandbox
}

#[test]
fn a_folder_is_mirrored_with_its_stems() {
    let sandbox = sandbox_with(&["in/речь 1.2.WAV", "in/deep/-b.wav", "in/notes.txt", "in/.c.wav"]);
    sandbox.run("denoise in out --threads 2");
    assert_eq!(sandbox.list("out"), ["deep", "речь 1.2.wav"]);
    assert_eq!(sandbox.list("out/deep"), ["-b.wav"]);
}

#[test]
fn one_bad_file_is_named_and_the_rest_go_on() {
    let sandbox = sandbox_with(&["in/a.wav", "in/c.wav"]);
    let whole = fs::read(sandbox.path("in/c.wav")).unwrap();
    fs::write(sandbox.path("in/b.wav"), &whole[..whole.len() - 4]).unwrap();
    sandbox.fails("denoise in out --threads 1", "b.wav: the audio is cut short");
    assert_eq!(sandbox.list("out"), ["a.wav", "c.wav"]);
}

#[test]
fn two_inputs_never_share_an_output() {
    let sandbox = sandbox_with(&["in/a.wav", "in/a.flac", "in/a.ogg", "in/a.ogg.wav"]);
    sandbox.run("denoise in out");
    let outputs = ["out/a.wav", "out/a.flac.wav", "out/a.ogg.wav.wav", "out/a.ogg.wav"];
    assert_eq!(outputs.map(|name| sandbox.read(name)[0].len()), [1, 2, 3, 4]);
}

#[test]
fn audio_inside_the_input_folder_is_never_replaced() {
    let sandbox = sandbox_with(&["in/a.wav"]);
    sandbox.run("denoise in in/clean");
    sandbox.fails("denoise in ./in/clean", "already holds audio");
    assert_eq!(sandbox.list("in/clean"), ["a.wav"]);
}

#[test]
fn no_output_lands_on_another_input() {
    let sandbox = sandbox_with(&["in/a.wav", "in/in/a.wav"]);
    sandbox.fails("denoise in in/.", "the output folder is the input folder");
    sandbox.fails("denoise in .", "would overwrite an input");
    assert_eq!(sandbox.read("in/a.wav"), [white_noise(1, 0)]);
}

#[test]
fn a_folder_without_audio_is_an_error() {
    sandbox_with(&["in/notes.txt"]).fails("denoise in out", "no audio files");
}

#[test]
fn an_added_input_does_not_replace_the_result_of_another() {
    let sandbox = sandbox_with(&["in/a.mp3"]);
    sandbox.run("denoise in out");
    sandbox.write("in/a.flac", RATE, &[white_noise(2, 0)]);
    sandbox.run("denoise in out");
    let outputs = ["out/a.wav", "out/a.mp3.wav", "out/a.flac.wav"];
    assert_eq!(outputs.map(|name| sandbox.read(name)[0].len()), [1, 1, 2]);
}
