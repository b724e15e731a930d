// What Streamlit's maps lack: they move together, and a click on no place does nothing.

// Streamlit offers no way to its deck.gl and Mapbox objects, so they are found through React.
function heldAbove(element, name) {
  const key = Object.keys(element).find((each) => each.startsWith("__reactFiber"));
  for (let fiber = element[key]; fiber; fiber = fiber.return) {
    for (let hook = fiber.memoizedState; hook; hook = hook.next) {
      if (hook.memoizedState?.current?.[name]) return hook.memoizedState.current;
    }
  }
}

function decks() {
  const canvases = [...document.querySelectorAll("#deckgl-overlay")];
  return canvases.map((canvas) => heldAbove(canvas, "deck")?.deck).filter((deck) => deck?.isInitialized);
}

function move(deck, changes) {
  deck.moveAlone({ viewState: { ...deck.props.viewState, ...changes } });
}

// By as many pixels as the leader, since the two may show different places.
function follow(leader, { longitude, latitude, zoom }) {
  const [before] = leader.getViewports();
  if (!before) return; // it is being resized, which can nudge its camera; the user did not move it
  const middle = before.project([longitude, latitude]);
  for (const deck of decks().filter((each) => each !== leader)) {
    const [own] = deck.getViewports();
    if (!own) continue;
    const [lon, lat] = own.unproject(middle);
    move(deck, { longitude: lon, latitude: lat, zoom: own.zoom + zoom - before.zoom });
  }
}

// React sets a deck's handlers anew whenever it draws, so they are wrapped on their way in.
function wrapHandlers(deck) {
  const setProps = deck.setProps.bind(deck);
  deck.setProps = (props) => {
    const { onClick, onViewStateChange } = props;
    if (!onViewStateChange) return setProps(props);
    deck.moveAlone = onViewStateChange;
    setProps({
      ...props,
      // Streamlit would clear the selection, which looks like a second click on the last place.
      onClick: (info, event) => info.picked && onClick?.(info, event),
      onViewStateChange: (change) => {
        follow(deck, change.viewState);
        return onViewStateChange(change);
      },
    });
  };
  deck.setProps({ onClick: deck.props.onClick, onViewStateChange: deck.props.onViewStateChange });
}

// Without a graphics card, picking a place or drawing a frame can take a third of a second.
function allowForSlowness(deck) {
  deck.eventManager.manager.get("click").set({ time: Infinity }); // by default, a press of 250 ms
  // New marks over the old colours would be a wasted frame. deck.gl draws again once they load.
  const draw = deck._drawLayers.bind(deck);
  deck._drawLayers = (reason, options) => {
    if (reason === "picture" || deck.props.layers.every((layer) => layer.isLoaded)) draw(reason, options);
  };
  deck.setProps({
    onError(error) {
      deck._drawLayers = draw; // a layer that failed never loads
      console.error(error);
    },
  });
}

function zoomMaps(steps) {
  for (const deck of decks()) move(deck, { zoom: Math.max(deck.props.viewState.zoom + steps, -1) });
}

function adoptNewMaps() {
  for (const deck of decks().filter((each) => !each.moveAlone)) {
    wrapHandlers(deck);
    allowForSlowness(deck);
  }
}

for (const kind of ["pointerdown", "wheel", "keydown"]) addEventListener(kind, adoptNewMaps, true);
