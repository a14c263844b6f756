project:
  type: website
  output-dir: _docs

format:
  html:
    theme: cosmo
    toc: true

website:
  title: hypgcd
  search: true
  sidebar:
    style: docked
    contents:
      - index.ipynb
      - {section: Mathematics, contents: "[0-2]*.ipynb"}
      - {section: Images, contents: "3*.ipynb"}
      - {section: Training, contents: "4*.ipynb"}
      - {section: Methods, contents: "[56]*.ipynb"}
      - {section: Use, contents: "7*.ipynb"}
      - {section: Results and reference, contents: "[89]*.ipynb"}
