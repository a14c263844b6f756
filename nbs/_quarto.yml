# The site's settings. `make docs` adds sidebar.yml, the contents by part.
project:
  type: website
  output-dir: _docs

website:
  title: hypgcd
  page-navigation: true
  sidebar:
    style: floating
    collapse-level: 1
    search: true

format:
  html:
    theme: default
    css: book.css
    toc: true
    code-overflow: wrap # the answers to the exercises are comments, and must be read whole
    html-math-method: mathml # needs no network, and a formula that cannot be read is reported
    grid:
      sidebar-width: 300px
      body-width: 950px
      margin-width: 200px

execute:
  enabled: false

metadata-files: [sidebar.yml]
