//! `clearband plot`.

use std::fs;
use std::io::Cursor;

use clearband_fixtures::{RATE, white_noise};

use crate::sandbox::{Sandbox, noisy_speech};

/// Two seconds of faint noise, with a loud 2 kHz tone that peaks at 1.2 s and lasts 0.2 s.
fn beep() -> Vec<f32> {
    let tone = |sample: usize| {
        let seconds = sample as f32 / RATE as f32;
        let envelope = (1.0 - 10.0 * (seconds - 1.2).abs()).max(0.0);
        0.5 * envelope * (std::f32::consts::TAU * 2e3 * seconds).sin()
    };
    let noise = white_noise(2 * RATE as usize, 1);
    noise.iter().enumerate().map(|(sample, noise)| 0.01 * noise + tone(sample)).collect()
}

fn svg(sandbox: &Sandbox, arguments: &str) -> String {
    sandbox.run(&format!("plot {arguments} --output out.svg"));
    fs::read_to_string(sandbox.path("out.svg")).unwrap()
}

#[test]
fn noise_is_darker_when_cleaned_and_only_the_tone_is_present() {
    let sandbox = Sandbox::new();
    sandbox.write("in.wav", RATE, &[beep()]);
    sandbox.run("plot in.wav --output out.png");
    let png = Cursor::new(fs::read(sandbox.path("out.png")).unwrap());
    let mut rgb = vec![0; 1_440 * 760 * 3];
    png::Decoder::new(png).read_info().unwrap().next_frame(&mut rgb).unwrap();
    // Green rises all along the colour scale.
    let green = |x: usize, y: usize| f32::from(rgb[3 * (1_440 * y + x) + 1]);
    let noise = |left: usize, top: usize| {
        (200..300).map(|x| green(left + x, top + 150)).sum::<f32>() / 100.0
    };
    assert!(noise(720, 0) < noise(0, 0) - 20.0, "{} {}", noise(720, 0), noise(0, 0));
    assert!(noise(0, 380) < 50.0, "{}", noise(0, 380));
    let at_the_start = (430..690).map(|y| green(84, y)).sum::<f32>() / 260.0;
    assert!(at_the_start < 50.0, "{at_the_start}");
    assert!(green(395, 250) > 200.0 && green(395, 380 + 250) > 200.0);
}

#[test]
fn the_frame_is_the_loudest_unless_a_time_is_given() {
    let sandbox = Sandbox::new();
    sandbox.write("in.wav", RATE, &[beep()]);
    assert!(svg(&sandbox, "in.wav").contains("The frame at 1.200 s"));
    assert!(svg(&sandbox, "in.wav --at 0.5").contains("The frame at 0.496 s"));
    assert!(svg(&sandbox, "in.wav --at 2").contains("The frame at 1.984 s"));
    sandbox.fails("plot in.wav --at 2.1 --output a.svg", "in.wav: --at 2.1 is past the end");
    for time in ["-1", "NaN"] {
        sandbox.fails(&format!("plot in.wav --at {time} --output a.svg"), "0 seconds or more");
    }
}

#[test]
fn a_name_stays_text_and_loses_its_middle_if_long() {
    let sandbox = Sandbox::new();
    let long = format!("a&b{}.wav", "é".repeat(60));
    sandbox.write(&long, RATE, &[beep()]);
    let title = format!("Noisy: a&amp;b{}…{}.wav", "é".repeat(17), "é".repeat(15));
    assert!(svg(&sandbox, &long).contains(&title));
}

#[test]
fn silence_one_frame_six_channels_and_the_extreme_rates_are_drawn() {
    let sandbox = Sandbox::new();
    let speech = noisy_speech(1);
    let cases = [
        (RATE, vec![vec![0.0; 8_000]]),
        (RATE, vec![speech[..512].to_vec()]),
        (RATE, vec![[f32::MAX, f32::NAN, f32::NEG_INFINITY].repeat(1_000)]),
        (44_100, vec![speech.clone(); 6]),
        (8_000, vec![speech.clone()]),
        (192_000, vec![speech]),
    ];
    for (rate, channels) in cases {
        sandbox.write("in.wav", rate, &channels);
        // Three maps, each with its colour bar.
        assert_eq!(svg(&sandbox, "in.wav").matches("<image").count(), 6);
    }
}

#[test]
fn less_than_a_frame_is_refused_and_the_old_picture_stays() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("out.png"), "old").unwrap();
    for len in [0, 511] {
        sandbox.write("in.wav", RATE, &[vec![0.1; len]]);
        sandbox.fails("plot in.wav --output out.png", "in.wav: too short to draw");
    }
    assert_eq!(fs::read(sandbox.path("out.png")).unwrap(), b"old");
    assert_eq!(sandbox.list(""), ["in.wav", "out.png"]);
}

#[test]
fn the_output_must_be_named_as_a_picture_and_not_be_the_input() {
    let sandbox = Sandbox::new();
    sandbox.write("in.wav", RATE, &[beep()]);
    fs::hard_link(sandbox.path("in.wav"), sandbox.path("link.png")).unwrap();
    sandbox.fails("plot in.wav --output out.jpg", "out.jpg: a picture's name must end in");
    sandbox.fails("plot link.png --output link.png", "would overwrite an input");
    assert_eq!(sandbox.read("link.png"), [beep()]);
}
