//! `train prior`, `train eigenspectrum` and `denoise --model`.

use std::fs;

use clearband::denoise::{Config, Denoiser, SpeechModel};
use clearband::klt::{EigenspectrumModel, Shapes, TrainingConfig};
use clearband_fixtures::{RATE, snr_db, speech, typing, voices};

use crate::sandbox::{Sandbox, noisy_speech};

/// A folder of clips, the model `own` that is trained on it, and a noisy recording.
fn trained() -> (Sandbox, SpeechModel) {
    let sandbox = Sandbox::new();
    for (i, clip) in voices()[0].clips[..3].iter().enumerate() {
        sandbox.write(&format!("speech/{i}.wav"), RATE, &[clip]);
    }
    sandbox.write("noisy.wav", RATE, &[noisy_speech(1)]);
    let settings = "--order 20 --classes 3 --frame-seconds 0.02 --seed 7";
    sandbox.run(&format!("train eigenspectrum speech --output own {settings}"));
    let model = SpeechModel::from_bytes(&fs::read(sandbox.path("own")).unwrap()).unwrap();
    (sandbox, model)
}

#[test]
fn train_writes_the_model_that_the_library_makes() {
    let config = TrainingConfig { order: 20, classes: 3, frame_seconds: 0.02, seed: 7 };
    let clips = voices()[0].clips[..3].iter().map(|clip| Shapes::new(clip, RATE, &config).unwrap());
    let expected = EigenspectrumModel::train(&Vec::from_iter(clips), &config).unwrap();
    assert_eq!(trained().1, SpeechModel::Eigenspectrum(expected));
}

#[test]
fn training_on_silence_or_with_bad_settings_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("silence.wav", RATE, &[[0.0; 48_000]]);
    let line = "train eigenspectrum silence.wav --output own";
    sandbox.fails(line, "7.5");
    sandbox.fails(&format!("{line} --order 21"), "odd order");
    sandbox.fails(&format!("{line} --classes 0"), "number of classes");
    sandbox.fails(&format!("{line} --frame-seconds 9"), "frame");
    assert_eq!(sandbox.list("."), ["silence.wav"]);
}

#[test]
fn a_model_is_used_with_or_without_its_method_named() {
    let (sandbox, model) = trained();
    let config = Config { method: model.method(), model: Some(model), ..Config::default() };
    let expected = [Denoiser::new(RATE, &config).unwrap().clip(&noisy_speech(1)).unwrap()];
    for (options, is_own) in
        [("--model own", true), ("--model own --method klt", true), ("--method klt", false)]
    {
        sandbox.run(&format!("denoise noisy.wav clean.wav {options}"));
        assert_eq!(sandbox.read("clean.wav") == expected, is_own, "{options}");
    }
}

#[test]
fn a_model_for_another_method_or_no_model_at_all_is_refused() {
    let (sandbox, _) = trained();
    let line = "denoise noisy.wav clean.wav --model";
    sandbox.fails(&format!("{line} own --method masking"), "for --method klt, not masking");
    sandbox.fails(&format!("{line} noisy.wav"), "noisy.wav: not a clearband model file");
    assert!(!sandbox.path("clean.wav").exists());
}

#[test]
fn the_model_is_never_overwritten() {
    let (sandbox, model) = trained();
    sandbox.fails("denoise noisy.wav own --model own", "input");
    assert_eq!(fs::read(sandbox.path("own")).unwrap(), model.to_bytes());
}

#[test]
fn a_trained_prior_is_used_and_improves_the_snr() {
    let (sandbox, _) = trained();
    let denoise = |options: &str| {
        sandbox.run(&format!("denoise noisy.wav clean.wav {options}"));
        sandbox.read("clean.wav").remove(0)
    };
    sandbox.run("train prior speech --output own --components 4");
    let model = SpeechModel::from_bytes(&fs::read(sandbox.path("own")).unwrap()).unwrap();
    let config = Config { method: model.method(), model: Some(model), ..Config::default() };
    let denoised = denoise("--model own");
    assert!(denoised == Denoiser::new(RATE, &config).unwrap().clip(&noisy_speech(1)).unwrap());
    assert!(denoised != denoise("--method model"));

    let clean = &speech()[..denoised.len()];
    let [trained_snr, built_in_snr] =
        [denoised, denoise("--method model")].map(|output| snr_db(clean, &output));
    sandbox.write("noise.wav", RATE, &[typing(15 * RATE as usize, 1)]);
    sandbox.run("train prior noise.wav --output mismatched --components 4");
    let mismatched_snr = snr_db(clean, &denoise("--model mismatched"));
    assert!(trained_snr > built_in_snr - 1.0, "{trained_snr} dB, built in {built_in_snr} dB");
    assert!(trained_snr > mismatched_snr + 1.0, "{trained_snr} dB, mismatched {mismatched_snr} dB");
    sandbox.fails("train prior speech --output own", "16.0 s is needed");
}

#[test]
fn too_many_components_are_refused_before_any_file_is_read() {
    for kind in ["prior", "background"] {
        let line = format!("train {kind} missing.wav --output own --components 513");
        Sandbox::new().fails(&line, "from 1 to 512");
    }
}

#[test]
fn a_bad_rate_is_refused_before_the_audio_is_read() {
    let sandbox = Sandbox::new();
    sandbox.write("slow.wav", 4_000, &[[0.0; 4_000]]);
    let whole = fs::read(sandbox.path("slow.wav")).unwrap();
    fs::write(sandbox.path("slow.wav"), &whole[..1_000]).unwrap();
    // In a pipe, only reading on would show that the audio is cut short.
    for command in ["enroll", "train prior", "train background", "train eigenspectrum"] {
        let mut command = sandbox.command(&format!("{command} - --output own"));
        command.stdin(fs::File::open(sandbox.path("slow.wav")).unwrap());
        crate::sandbox::assert_error(&command.output().unwrap(), "but is 4000");
    }
}

#[test]
fn a_network_is_adapted_trained_on_and_used() {
    let sandbox = Sandbox::new();
    sandbox.write("speech.wav", RATE, &[voices()[0].clips.concat()]);
    sandbox.write("noise/hum.wav", 48_000, &[clearband_fixtures::hum(96_000, 1)]);
    sandbox.write("noisy.wav", RATE, &[noisy_speech(1)]);
    for options in ["--adapt --output first", "--model first --output second"] {
        let line = format!("train network speech.wav --noise noise --steps 2 {options}");
        let output = sandbox.command(&line).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && errors.contains("step 2: validation loss"), "{errors}");
    }
    sandbox.run("denoise noisy.wav own.wav --model second");
    sandbox.run("denoise noisy.wav built-in.wav");
    let likeness =
        clearband_fixtures::snr_db(&sandbox.read("built-in.wav")[0], &sandbox.read("own.wav")[0]);
    assert!((15.0..70.0).contains(&likeness), "{likeness}");
    sandbox.fails("train network speech.wav --model first --output first", "overwrite an input");
    sandbox.fails("train network noisy.wav --output third", "at least 10.0 s");
}

#[test]
fn network_training_takes_other_audio_and_resumes_from_a_checkpoint() {
    let sandbox = Sandbox::new();
    let clean = clearband_fixtures::speech();
    let noise = clearband_fixtures::white_noise(clean.len(), 1);
    sandbox.write("speech/noisy.wav", RATE, &[clearband_fixtures::mix(&clean, &noise, 5.0)]);
    sandbox.write("speech/clean.wav", RATE, &[clean]);
    let decaying = (0..4_000).zip(noise).map(|(index, x)| 0.1 * x * 0.999_f32.powi(index));
    sandbox.write("room.wav", RATE, &[Vec::from_iter(decaying)]);
    sandbox.write("silence.wav", RATE, &[vec![0.0; 16_000]]);
    let command = "train network speech --adapt --min-snr 20 --impulse-responses room.wav \
        --singing speech --checkpoint state --output adapted";
    for (steps, first_step) in [(2, 0), (3, 2)] {
        let output = sandbox.command(&format!("{command} --steps {steps}")).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        let expected = format!("in 1 of 2 files\nstep {first_step}: validation loss");
        assert!(output.status.success() && errors.contains(&expected), "{errors}");
    }
    let output = sandbox.command(&format!("{command} --music silence.wav")).output().unwrap();
    crate::sandbox::assert_error(&output, "seconds of music");
}
