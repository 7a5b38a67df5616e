use std::fs;
use std::process::{Command, Stdio};

use clearband_fixtures::RATE;

use crate::sandbox::{Sandbox, assert_error, noisy_speech};

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("in.wav", RATE, &[noisy_speech(1)]);
    sandbox
}

#[test]
fn a_failed_run_keeps_the_old_output() {
    let sandbox = sandbox();
    let whole = fs::read(sandbox.path("in.wav")).unwrap();
    fs::write(sandbox.path("in.wav"), &whole[..whole.len() - 100]).unwrap();
    fs::write(sandbox.path("out.wav"), "old").unwrap();
    sandbox.fails("denoise in.wav out.wav", "in.wav: the audio is cut short");
    assert_eq!(fs::read(sandbox.path("out.wav")).unwrap(), b"old");
    assert_eq!(sandbox.list("."), ["in.wav", "out.wav"]);
}

#[test]
fn a_closed_pipe_is_an_error_and_no_panic() {
    let sandbox = sandbox();
    let mut command = sandbox.command("denoise in.wav -");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    assert_error(&child.wait_with_output().unwrap(), "standard output");
}

#[cfg(unix)]
#[test]
fn the_input_is_never_overwritten_under_any_name() {
    let sandbox = sandbox();
    sandbox.write("other.wav", RATE, &[[0.0]]);
    std::os::unix::fs::symlink("in.wav", sandbox.path("soft.wav")).unwrap();
    fs::hard_link(sandbox.path("in.wav"), sandbox.path("hard.wav")).unwrap();
    for output in ["./in.wav", "soft.wav", "hard.wav", "missing/../in.wav"] {
        sandbox.fails(&format!("denoise in.wav {output}"), output);
    }
    sandbox.fails("denoise other.wav in.wav --noise in.wav", "would overwrite an input");
    let input = fs::File::open(sandbox.path("in.wav")).unwrap();
    let redirected = sandbox.command("denoise - in.wav").stdin(input).output().unwrap();
    assert_error(&redirected, "would overwrite an input");
    assert!(sandbox.read("in.wav") == [noisy_speech(1)]);
}

#[cfg(unix)]
#[test]
fn a_named_pipe_is_written_and_not_replaced() {
    let sandbox = sandbox();
    let pipe = sandbox.path("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let mut child = sandbox.command("denoise in.wav pipe").spawn().unwrap();
    assert_eq!(sandbox.read("pipe")[0].len(), 4 * RATE as usize);
    assert!(child.wait().unwrap().success());
    assert!(!pipe.is_file());
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    let output = sandbox().command("denoise in.wav -").stdout(full).output().unwrap();
    assert_error(&output, "No space left");
}

/// Sends `signal` to `command`, which reads standard input, while it writes. Then lets it finish.
#[cfg(unix)]
fn interrupt(sandbox: &Sandbox, mut command: Command, signal: i32, survives: bool) {
    use std::io::Write;
    use std::os::unix::process::ExitStatusExt;

    let whole = fs::read(sandbox.path("in.wav")).unwrap();
    let (most, rest) = whole.split_at(whole.len() - 100);
    let mut child = command.current_dir(sandbox.path(".")).stdin(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    // This is more than a pipe holds, so the command is under way when it returns.
    input.write_all(most).unwrap();
    // On Linux the unfinished output has no name.
    assert_eq!(sandbox.list(".").len(), if cfg!(target_os = "linux") { 1 } else { 2 });
    let kill = format!("kill -{signal} {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    if survives {
        input.write_all(rest).unwrap();
        drop(input);
        assert!(child.wait().unwrap().success());
    } else {
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_eq!(sandbox.list("."), ["in.wav"]);
    }
}

#[cfg(unix)]
#[test]
fn an_interrupted_run_leaves_nothing() {
    let sandbox = sandbox();
    // A test that runs in the background of a script inherits an ignored SIGINT, so SIGTERM is sent.
    for line in ["denoise - out.wav", "enroll - --output a.speaker"] {
        interrupt(&sandbox, sandbox.command(line), 15, false);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_signal_ends_the_run_unless_it_is_ignored() {
    for (signal, name) in [(1, "HUP"), (2, "INT"), (15, "TERM")] {
        let sandbox = sandbox();
        for (disposition, survives) in [("default", false), ("ignore", true)] {
            let mut command = Command::new("env");
            command.arg(format!("--{disposition}-signal={name}"));
            command.args([env!("CARGO_BIN_EXE_clearband"), "denoise", "-", "out.wav"]);
            interrupt(&sandbox, command, signal, survives);
        }
        assert_eq!(sandbox.list("."), ["in.wav", "out.wav"]);
    }
}

/// A failed allocation aborts, which is signal 6.
#[cfg(target_os = "linux")]
#[test]
fn an_aborted_or_killed_run_leaves_nothing() {
    let sandbox = sandbox();
    for signal in [6, 9] {
        let mut shell = Command::new("sh");
        shell.args(["-c", r#"ulimit -c 0; exec "$0" denoise - out.wav"#]);
        shell.arg(env!("CARGO_BIN_EXE_clearband"));
        interrupt(&sandbox, shell, signal, false);
    }
}

#[test]
fn an_unwritable_output_is_found_before_the_work() {
    let sandbox = sandbox();
    fs::write(sandbox.path("bad.wav"), "no audio").unwrap();
    for command in ["enroll", "train prior", "plot"] {
        let output = sandbox.command(&format!("{command} bad.wav --output in.wav/a.png")).output();
        let errors = String::from_utf8(output.unwrap().stderr).unwrap();
        assert!(errors.contains("in.wav/a.png") && !errors.contains("bad.wav"), "{errors}");
    }
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_midway_keeps_the_old_output() {
    let sandbox = sandbox();
    fs::write(sandbox.path("out.wav"), "old").unwrap();
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"ulimit -f 8; exec "$0" denoise in.wav out.wav"#]);
    shell.arg(env!("CARGO_BIN_EXE_clearband")).current_dir(sandbox.path("."));
    assert_error(&shell.output().unwrap(), "out.wav: File too large");
    assert_eq!(sandbox.list("."), ["in.wav", "out.wav"]);
    assert_eq!(fs::read(sandbox.path("out.wav")).unwrap(), b"old");
}
