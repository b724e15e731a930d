"""What is kept on disk, and the way to delete it."""

import streamlit as st

from dashboard.state import session, visitors
from mobility_core.figures.words import counted
from mobility_core.workspace import stored_items

st.title("Workspace", anchor=False)
st.markdown(
    "Uploads and fitted models are kept, so that they open at once next time. Deleting a data "
    "set removes its copy and every model fitted on it. Your own files are never touched."
)
if visitors.is_owner():
    st.text(f"They are in {session.home()}, where only you can read them.")
else:
    st.markdown("Yours are deleted a few minutes after you close or reload this tab.")

for item in stored_items(session.home()):
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.text(item.name, width="stretch")
        models = counted(item.n_models, "model")
        st.caption(f"{models}, {item.size_bytes / 1e6:,.1f} MB", width="content")
        with st.popover("Delete", icon=":material/delete:", key=f"ask-{item.id}"):
            if st.button("Delete it and its models", key=f"delete-{item.id}", type="primary"):
                item.delete()
                st.cache_resource.clear()
                st.rerun()
