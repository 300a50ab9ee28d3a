# The manual as a site. `make site` builds it with Zensical.
site_name: Leadline
site_description: Deep research over your own documents, with a citation for every claim.
site_dir: build/site
exclude_docs: "*.py"
use_directory_urls: false

theme:
  font: false  # It would fetch them from Google.
  features: [navigation.sections, navigation.footer, content.code.copy, search.highlight]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: teal, accent: teal}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: teal, accent: teal}

validation:
  links: {not_found: warn, anchors: warn}

markdown_extensions:
  - tables
  - toc: {permalink: true}
  - pymdownx.superfences
  - pymdownx.highlight:
      extend_pygments_lang: [{name: jsonc, lang: json}]

nav:
  - index.md
  - Guides:
      - folder.md
      - search.md
      - models.md
      - team.md
      - python.md
      - flows.md
      - sources.md
      - scaling.md
      - troubleshooting.md
      - deepsearcher.md
  - Reference:
      - reference/cli.md
      - reference/settings.md
      - reference/python.md
      - reference/http.md
      - reference/mcp.md
      - reference/flows.md
      - reference/processors.md
      - reference/formats.md
      - reference/indexing.md
      - reference/reports.md
      - reference/models.md
      - reference/evaluation.md
      - reference/stores.md
      - reference/limits.md
  - About:
      - benchmarks.md
      - architecture.md
