//! Makes doc tests of the Rust blocks in the README and in `docs/`.

#[cfg(doctest)]
mod pages {
    #[doc = include_str!("../README.md")]
    mod readme {}
    #[doc = include_str!("../crates/clearband/README.md")]
    mod crate_readme {}
    #[doc = include_str!("../docs/denoising.md")]
    mod denoising {}
    #[doc = include_str!("../docs/model-files.md")]
    mod model_files {}
    #[doc = include_str!("../docs/paper-drygajlo-el-maliki.md")]
    mod first_paper {}
    #[doc = include_str!("../docs/network.md")]
    mod network {}
    #[doc = include_str!("../docs/verification.md")]
    mod verification {}
}

#[test]
fn every_page_with_rust_in_it_is_included() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs")).unwrap() {
        let page = entry.unwrap().path();
        let is_page = page.extension().is_some_and(|extension| extension == "md");
        if is_page && std::fs::read_to_string(&page).unwrap().contains("```rust") {
            let name = page.file_name().unwrap().display();
            assert!(include_str!("docs.rs").contains(&format!("../docs/{name}")), "add {name}");
        }
    }
}
