use clearband_io::{audio_files, write_atomically};
use tempfile::tempdir;

#[test]
fn a_folder_gives_its_audio_sorted_and_a_file_gives_itself() {
    let folder = tempdir().unwrap();
    let path = |name| folder.path().join(name);
    for name in
        ["z.wav", "b/c.Mp3", "A.FLAC", "v.MOV", "w.webm", "notes.txt", "._z.wav", ".cache/d.wav"]
    {
        write_atomically(path(name), "").unwrap();
    }
    let files = audio_files([folder.path(), &path("notes.txt")]).unwrap();
    assert_eq!(files, ["A.FLAC", "b/c.Mp3", "v.MOV", "w.webm", "z.wav", "notes.txt"].map(path));
    assert_eq!(audio_files([path("missing")]).unwrap_err().path, path("missing"));
}

#[cfg(unix)]
#[test]
fn a_loop_of_links_ends_and_a_broken_link_is_listed() {
    let folder = tempdir().unwrap();
    std::os::unix::fs::symlink(".", folder.path().join("loop")).unwrap();
    std::os::unix::fs::symlink("gone", folder.path().join("broken.wav")).unwrap();
    assert_eq!(audio_files([&folder]).unwrap(), [folder.path().join("broken.wav")]);
}
