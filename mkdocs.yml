site_name: leftout
site_description: Variable importance with confidence intervals
site_dir: output/site
# Plain file names, so that the site also opens from a folder.
use_directory_urls: false
hooks: [manual/site.py]
extra_css: [site.css]

theme:
  name: material
  font: false
  palette:
    primary: white
    accent: blue
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]

nav:
  - Home: index.md
  - Guide:
      - guide.md
      - guide-prognosis.md
      - guide-churn.md
      - guide-wide.md
      - treatments.md
      - r.md
      - questions.md
  - Your table:
      - columns.md
      - files.md
      - outcomes.md
      - imputation.md
  - Your answers:
      - reading.md
      - results.md
      - risks.md
      - decisions.md
      - limits.md
  - Other tools:
      - learners.md
      - migrating.md
  - Reference:
      - python.md
      - command-line.md
      - glossary.md
      - saved-format.md
      - changelog.md
  - Method and evidence:
      - method.md
      - method-questions.md
      - figures.md
      - studies.md
      - architecture.md

validation:
  omitted_files: warn
  anchors: warn

markdown_extensions:
  - md_in_html
  - tables
  - toc: {permalink: true, toc_depth: 3}
  - pymdownx.arithmatex: {generic: true}
  - pymdownx.escapeall
  - pymdownx.highlight: {pygments_lang_class: true}
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: {warn_unknown_params: false, warn_missing_types: false}
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            inherited_members: true
            separate_signature: true
            line_length: 88
            show_bases: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false
