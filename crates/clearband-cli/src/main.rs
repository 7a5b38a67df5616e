//! The `clearband` command. Each subcommand is a module with its `Arguments` and a `run`.

mod batch;
mod denoise;
mod endpoint;
mod enroll;
mod identify;
mod interrupt;
mod lock;
mod models;
mod plot;
mod score;
mod speech;
mod train;
mod verify;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;

/// Cleans noisy speech, and verifies speakers.
#[derive(Parser)]
#[command(name = "clearband", version)]
enum Command {
    Denoise(denoise::Arguments),
    Enroll(enroll::Arguments),
    Verify(verify::Arguments),
    Identify(identify::Arguments),
    Score(score::Arguments),
    Train(train::Arguments),
    Plot(plot::Arguments),
}

/// The exit status of every error, as of clap's own.
const ERROR_STATUS: u8 = 2;

fn main() -> ExitCode {
    run(Command::parse()).unwrap_or_else(|error| {
        report(&error);
        ExitCode::from(ERROR_STATUS)
    })
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    clearband::simd::check_chosen_level()?;
    #[cfg(unix)]
    interrupt::clean_up_on_signal()?;
    match command {
        Command::Denoise(arguments) => denoise::run(&arguments),
        Command::Enroll(arguments) => enroll::run(&arguments),
        Command::Verify(arguments) => verify::run(&arguments),
        Command::Identify(arguments) => identify::run(&arguments),
        Command::Score(arguments) => score::run(&arguments),
        Command::Train(arguments) => train::run(&arguments),
        Command::Plot(arguments) => plot::run(&arguments),
    }
}

/// Prints an error on one line.
fn report(error: &anyhow::Error) {
    say(&format!("error: {error:#}"));
}

/// Prints one line on standard error.
fn say(message: &str) {
    // With standard error closed, the exit status still tells.
    let _ = writeln!(std::io::stderr(), "{}", printable(message));
}

/// Escapes control characters, so that those of a file's name do not reach the terminal.
fn printable(text: &str) -> String {
    let mut line = String::new();
    for character in text.chars() {
        if character.is_control() {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    line
}
