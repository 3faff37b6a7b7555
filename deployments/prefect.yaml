# Made by `python -m phytoflow.deployments.forms`. See docs/prefect.md.
name: phytoflow
pull: []
deployments:
- name: phytoflow
  entrypoint: phytoflow.flows.demo.demo_flow
  work_pool:
    name: phytoflow
- name: phytoflow
  entrypoint: phytoflow.flows.discovery.discover_flow
  work_pool:
    name: phytoflow
- name: phytoflow
  entrypoint: phytoflow.flows.lineage_questions.lineage_ask_flow
  work_pool:
    name: phytoflow
- name: phytoflow
  entrypoint: phytoflow.flows.discovery.predict_flow
  work_pool:
    name: phytoflow
- name: phytoflow
  entrypoint: phytoflow.flows.pretraining.pretrain_flow
  work_pool:
    name: phytoflow
- name: phytoflow
  entrypoint: phytoflow.flows.replay.replay_flow
  work_pool:
    name: phytoflow
- name: phytoflow
  entrypoint: phytoflow.flows.phenotyping.run_flow
  work_pool:
    name: phytoflow
- name: phytoflow
  entrypoint: phytoflow.flows.segmentation.segment_flow
  work_pool:
    name: phytoflow
- name: phytoflow
  entrypoint: phytoflow.flows.watching.watch_flow
  work_pool:
    name: phytoflow
