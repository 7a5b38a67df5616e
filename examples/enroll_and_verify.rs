//! Enrols a bundled synthetic voice, then tries it, another voice and noise alone against it.
//!
//!     cargo run --release --example enroll_and_verify

use clearband::speaker::{Verdict, Verifier};
use clearband_fixtures::{RATE, mix, pink_noise, voices};

fn main() -> clearband::Result<()> {
    let (john, cori) = (&voices()[1].clips, &voices()[2].clips);
    let noise = pink_noise(john[9].len(), 1);

    let verifier = Verifier::default();
    let speaker = verifier.enroll(&john[..8].concat(), RATE)?;

    println!("Enrolled john. The threshold is {:.1}.", verifier.threshold());
    for (name, clip) in [
        ("john at 10 dB SNR", mix(&john[9], &noise, 10.0)),
        ("cori at 10 dB SNR", mix(&cori[9], &noise, 10.0)),
        ("noise alone", noise),
    ] {
        match verifier.verify(&speaker, &clip, RATE)? {
            Verdict::Accept { score, .. } => println!("{name}: accept, score {score:.1}"),
            Verdict::Reject { score, .. } => println!("{name}: reject, score {score:.1}"),
            Verdict::NoDecision { speech_seconds } => {
                println!("{name}: no decision, {speech_seconds:.1} s of speech");
            }
        }
    }
    Ok(())
}
