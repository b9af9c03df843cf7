site_name: minitf
use_directory_urls: false
exclude_docs: |
  tools/
  *.py
  __pycache__/
hooks: [docs/tools/hooks.py]
validation:
  anchors: warn
  nav:
    omitted_files: warn
theme:
  name: material
  font: false # Its fonts come from another host.
  features: [content.code.copy, navigation.footer, navigation.tabs]
extra_css: [style.css]
markdown_extensions:
  - admonition
  - md_in_html
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
plugins:
  - search:
      # Names split at dots and not at underscores, so `padded_batch` finds the method.
      separator: '[\s\-.,:=()\[\]"/]+'
  - mkdocstrings:
      handlers:
        python:
          paths: [docs/tools/stub]
          options:
            extensions: [docs/tools/api.py]
            docstring_options: { warnings: false }
            docstring_section_style: list
            filters: []
            group_by_category: false
            line_length: 9999 # The style sheet wraps signatures, with no formatter run for each.
            merge_init_into_class: true
            separate_signature: true
            show_if_no_docstring: true
            show_object_full_path: true
            show_root_toc_entry: false
            show_signature_annotations: true
            show_source: false
nav:
  - Home: index.md
  - Tutorial:
      - tutorial/1-tensors.md
      - tutorial/2-tracing.md
      - tutorial/3-registry.md
      - tutorial/4-datasets.md
      - tutorial/5-cardinality.md
      - tutorial/6-control-flow.md
      - tutorial/7-chunks.md
      - tutorial/8-optimizer.md
      - tutorial/9-gradients.md
      - tutorial/10-native.md
      - tutorial/11-properties.md
      - miniature.md
  - Manual:
      - from-tensorflow.md
      - datasets.md
      - cardinality.md
      - functions.md
      - native.md
      - files.md
      - sources.md
      - ragged.md
      - images.md
      - sound.md
      - training.md
      - standing-in.md
      - saving.md
      - scaling-out.md
      - exploring.md
      - testing.md
      - extending.md
      - differences.md
      - performance.md
      - architecture.md
      - glossary.md
