use std::fs::{self, File};

use clearband::denoise::{Config, Denoiser, Method};
use clearband::io::{self, Reader};
use clearband_fixtures::{RATE, mean_square, resample, white_noise};

use crate::sandbox::{Sandbox, assert_error, noisy_speech};

#[test]
fn every_method_cleans_the_channels_as_the_library_does() {
    let sandbox = Sandbox::new();
    let channels = [noisy_speech(1), vec![0.0; 4 * RATE as usize], noisy_speech(2)];
    let interleaved = |planes: &[Vec<f32>]| -> Vec<f32> {
        (0..planes[0].len()).flat_map(|n| planes.iter().map(move |plane| plane[n])).collect()
    };
    sandbox.write("in.wav", RATE, &channels);
    for &method in Method::ALL {
        sandbox.run(&format!("denoise in.wav new/folder/out.wav --method {}", method.name()));
        let denoiser = Denoiser::new(RATE, &Config { method, ..Config::default() }).unwrap();
        let mut expected = interleaved(&channels);
        denoiser.interleaved_clip(&mut expected, 3).unwrap();
        assert!(interleaved(&sandbox.read("new/folder/out.wav")) == expected, "{method:?}");
    }
}

#[test]
fn stream_gives_what_a_live_stream_gets() {
    let (sandbox, noisy) = (Sandbox::new(), noisy_speech(1));
    sandbox.write("in.wav", RATE, &[&noisy]);
    for (option, frame_seconds) in [("", None), (" --latency-ms 10", Some(0.01))] {
        sandbox.run(&format!("denoise in.wav out.wav --stream{option}"));
        let config = Config { frame_seconds, ..Config::default() };
        let mut live = Denoiser::new(RATE, &config).unwrap().live_recording();
        let mut expected = Vec::new();
        live.push(&noisy, &mut expected).unwrap();
        live.finish(&mut expected).unwrap();
        assert!(sandbox.read("out.wav") == [expected], "{frame_seconds:?}");
    }
}

#[test]
fn a_limit_of_zero_returns_the_file_at_any_length() {
    let (sandbox, noisy) = (Sandbox::new(), noisy_speech(1));
    for len in [0, 1, 100, noisy.len()] {
        io::write(sandbox.path("in.wav"), &noisy[..len], 44_100).unwrap();
        let output = sandbox.run("denoise in.wav - --limit-db 0");
        assert!(output == fs::read(sandbox.path("in.wav")).unwrap(), "{len} samples");
    }
}

#[test]
fn pipes_give_what_files_give() {
    let sandbox = Sandbox::new();
    sandbox.write("in.wav", RATE, &[noisy_speech(1)]);
    sandbox.run("denoise in.wav out.wav");
    let input = File::open(sandbox.path("in.wav")).unwrap();
    let piped = sandbox.command("denoise - -").stdin(input).output().unwrap().stdout;
    let piped = Reader::from_stream(&piped[..], "pipe").unwrap().read_to_end().unwrap();
    assert!(piped.channels == sandbox.read("out.wav"));
}

#[test]
fn the_noise_file_may_have_another_rate_and_other_channels() {
    let sandbox = Sandbox::new();
    let noise = |seed| white_noise(2 * RATE as usize, seed);
    let loud = resample(&noise(3), RATE, 44_100);
    // From 20 dB down, the profile would give way to tracking.
    let faint: Vec<_> = loud.iter().map(|sample| sample / 6.0).collect();
    sandbox.write("in.wav", RATE, &[noise(1), noise(2)]);
    let is_removed = |noise_channels: &[&Vec<f32>]| -> Vec<bool> {
        sandbox.write("noise.wav", 44_100, noise_channels);
        // The network would remove the noise whatever it was told.
        sandbox.run("denoise in.wav out.wav --noise noise.wav --method subtraction");
        let channels = sandbox.read("out.wav");
        channels.iter().map(|left| mean_square(left) < mean_square(&noise(1)) / 4.0).collect()
    };
    assert_eq!(is_removed(&[&loud]), [true, true]);
    assert_eq!(is_removed(&[&faint, &faint, &faint]), [false, false]);
    assert_eq!(is_removed(&[&loud, &faint]), [true, false]);
}

#[test]
fn mistakes_are_named_and_write_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("in.wav", RATE, &[[0.0; 100]]);
    sandbox.write("slow.wav", 4_000, &[[0.0; 100]]);
    sandbox.fails("denoise missing.wav out.wav", "missing.wav");
    sandbox.fails("denoise a\x1b[2J.wav out.wav", r"a\u{1b}[2J.wav");
    sandbox.fails("denoise slow.wav out.wav", "slow.wav: the sample rate");
    sandbox.fails("denoise in.wav out.mp3", "only WAV");
    sandbox.fails("denoise in.wav out/", "this is a folder");
    sandbox.fails("denoise . out.wav", "the input is a folder");
    sandbox.fails("denoise in.wav out.wav --limit-db -3", "limit");
    sandbox.fails(
        "denoise in.wav out.wav --stream --latency-ms 5",
        "--latency-ms must be from 8 to 128",
    );
    sandbox.fails("denoise in.wav out.wav --method magic", "masking");
    sandbox.fails("denoise in.wav out.wav --noise slow.wav", "slow.wav");
    assert_eq!(sandbox.list("."), ["in.wav", "slow.wav"]);
}

#[test]
fn a_misspelt_instruction_set_is_refused() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("denoise in.wav out.wav");
    let output = command.env("CLEARBAND_SIMD", "avx-2").output().unwrap();
    assert_error(&output, "CLEARBAND_SIMD is \"avx-2\", but must be one of");
}

#[test]
fn a_model_with_a_byte_too_many_is_not_called_truncated() {
    let sandbox = Sandbox::new();
    sandbox.write("in.wav", RATE, &[clearband_fixtures::speech()]);
    sandbox.run("train prior in.wav --components 1 --output own.prior");
    let model = fs::read(sandbox.path("own.prior")).unwrap();
    fs::write(sandbox.path("own.prior"), [&model[..], b"\n"].concat()).unwrap();
    sandbox.fails("denoise in.wav out.wav --model own.prior", "extra bytes after its end");
}

#[cfg(target_os = "linux")]
#[test]
fn memory_does_not_grow_with_length() {
    use std::process::Stdio;

    use clearband::io::{SampleFormat, Spec, Writer};

    let sandbox = Sandbox::new();
    let mut command = sandbox.command("denoise - -");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let spec = Spec::new(RATE, 1, SampleFormat::Int16);
    let mut writer = Writer::to_stream(child.stdin.take().unwrap(), "pipe", spec).unwrap();
    let four_seconds = [noisy_speech(1)];
    let mut peak_kb_after = |blocks| -> u64 {
        (0..blocks).for_each(|_| writer.write(&four_seconds).unwrap());
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        let mut words = status.split_whitespace().skip_while(|&word| word != "VmHWM:");
        words.nth(1).unwrap().parse().unwrap()
    };
    let (early, late) = (peak_kb_after(5), peak_kb_after(150));
    writer.finish().unwrap();
    assert!(child.wait().unwrap().success());
    assert!(late < early + 2_000 && late < 32_000, "from {early} to {late} kB");
}
